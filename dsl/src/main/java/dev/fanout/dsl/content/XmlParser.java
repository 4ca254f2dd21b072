package dev.fanout.dsl.content;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.LimitException;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.io.IOException;
import java.io.StringReader;
import java.util.Locale;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParser;
import javax.xml.parsers.SAXParserFactory;
import org.jsoup.nodes.CDataNode;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.nodes.Entities;
import org.jsoup.nodes.TextNode;
import org.jsoup.parser.ParseSettings;
import org.jsoup.parser.Parser;
import org.jsoup.parser.Tag;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.ext.DefaultHandler2;

/** Parses well-formed XML into the tree that {@code css} searches. It reads no external entity or DTD. */
final class XmlParser extends DefaultHandler2 {
    private static final int MAX_ENTITY_CHARS = 64 << 20;

    private final Document document;
    private final StringBuilder text = new StringBuilder();
    private Element current;
    private int depth;

    private XmlParser(String baseUrl) {
        document = Parser.xmlParser().parseInput("", baseUrl);
        document.outputSettings().prettyPrint(false);
        current = document;
    }

    static Document parse(String xml, String baseUrl) throws IOException {
        if (xml.isBlank()) {
            throw new MalformedContentException("is empty, not XML");
        }
        XmlParser handler = new XmlParser(baseUrl);
        try {
            SAXParser parser = createParser();
            parser.setProperty("http://xml.org/sax/properties/lexical-handler", handler);
            // Generated feeds often have a blank line before the declaration.
            parser.parse(new InputSource(new StringReader(xml.stripLeading())), handler);
            return handler.document;
        } catch (SAXParseException e) {
            throw new MalformedContentException(describeParseError(e, xml), e);
        } catch (SAXException | ParserConfigurationException e) {
            throw new IllegalStateException("the JDK's XML parser rejected its settings", e);
        }
    }

    /** The limits are set explicitly, because their defaults differ between JDK versions. */
    private static SAXParser createParser() throws ParserConfigurationException, SAXException {
        SAXParserFactory factory = SAXParserFactory.newDefaultInstance();
        factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
        factory.setFeature("http://xml.org/sax/features/external-general-entities", false);
        factory.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
        factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
        SAXParser parser = factory.newSAXParser();
        parser.setProperty("http://apache.org/xml/properties/locale", Locale.ROOT);
        parser.setProperty("jdk.xml.maxElementDepth", "0");
        parser.setProperty("jdk.xml.maxGeneralEntitySizeLimit", "0");
        parser.setProperty("jdk.xml.entityExpansionLimit", "64000");
        parser.setProperty("jdk.xml.totalEntitySizeLimit", String.valueOf(MAX_ENTITY_CHARS));
        return parser;
    }

    private static String describeParseError(SAXParseException failure, String xml) {
        String message = String.valueOf(failure.getMessage());
        if (message.startsWith("JAXP")) {
            return "passes a limit on the entities, names or attributes of an XML document";
        }
        if (Pattern.compile("(?i)\\s*<(!doctype\\s+html|html)\\b").matcher(xml).lookingAt()) {
            return "is an HTML page, not XML";
        }
        if (!xml.stripLeading().startsWith("<")) {
            return "is not XML: it starts with " + Strings.abbreviate(xml, 40);
        }
        return "is not well-formed XML at line %d, column %d: %s"
                .formatted(
                        failure.getLineNumber(),
                        failure.getColumnNumber(),
                        message.startsWith("XML document structures must") ? "it is truncated" : message);
    }

    @Override
    public void startElement(String uri, String localName, String name, Attributes attributes) {
        if (++depth > Json.MAX_NESTING) {
            throw new LimitException("the XML", Json.MAX_NESTING, "levels of nesting");
        }
        flushText();
        Element element = new Element(Tag.valueOf(name, Parser.NamespaceXml, ParseSettings.preserveCase), null);
        for (int i = 0; i < attributes.getLength(); i++) {
            element.attributes().add(attributes.getQName(i), attributes.getValue(i));
        }
        current.appendChild(element);
        current = element;
    }

    @Override
    public void endElement(String uri, String localName, String name) {
        flushText();
        depth--;
        current = requireNonNull(current.parent());
    }

    @Override
    public void characters(char[] characters, int start, int length) {
        text.append(characters, start, length);
    }

    /** An entity of an unread DTD is taken from HTML if it has that name, and otherwise stays as written. */
    @Override
    public void skippedEntity(String name) {
        if (depth > 0) {
            text.append(Entities.isNamedEntity(name) ? Entities.getByName(name) : "&" + name + ";");
        }
    }

    @Override
    public void startCDATA() {
        flushText();
    }

    @Override
    public void endCDATA() {
        current.appendChild(new CDataNode(text.toString()));
        text.setLength(0);
    }

    private void flushText() {
        if (!text.isEmpty()) {
            current.appendChild(new TextNode(text.toString()));
            text.setLength(0);
        }
    }
}
