package dev.fanout.dsl.markup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.fasterxml.jackson.databind.node.ValueNode;
import dev.fanout.dsl.url.WebUrl;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Optional;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jspecify.annotations.Nullable;

/**
 * An HTML or XML element in an expression. jq treats it as its markup string, which is built lazily; the HTML functions
 * use the parsed element and its position in the DOM.
 */
public final class HtmlElementNode extends ValueNode {
    /** An attribute of the document node, which is never part of the markup. */
    private static final String QUERY_CHARSET = "query-charset";

    private final transient Element element;
    private @Nullable String markup;

    public HtmlElementNode(Element element) {
        this.element = element;
    }

    /** An element whose string is {@code markup}, from which it was parsed. */
    public HtmlElementNode(Element element, String markup) {
        this.element = element;
        this.markup = markup;
    }

    /** A table's cell. Its string is its text, and the HTML functions still see the element. */
    public static HtmlElementNode ofCell(Element cell) {
        return new HtmlElementNode(cell, cell.text());
    }

    public Element getElement() {
        return element;
    }

    /** HTML's text has its white space collapsed. XML's text and a script's source are only trimmed. */
    public String getText() {
        Document document = element.ownerDocument();
        if (document != null && document.outputSettings().syntax() == Document.OutputSettings.Syntax.xml) {
            return element.wholeText().strip();
        }
        return element.nameIs("script") || element.nameIs("style")
                ? element.data().strip()
                : element.text();
    }

    /** Records the encoding of this document, in which the queries of its links are sent. */
    public void setQueryCharset(Charset charset) {
        element.attr(QUERY_CHARSET, charset.name());
    }

    /** Resolves a link as a browser does: against the document's base URL, with the query in the document's charset. */
    public Optional<String> resolveLink(String link) {
        Document document = element.ownerDocument();
        Charset charset = document == null || !document.hasAttr(QUERY_CHARSET)
                ? UTF_8
                : Charset.forName(document.attr(QUERY_CHARSET));
        return WebUrl.parse(element.baseUri())
                .flatMap(base -> base.resolve(link, charset))
                .map(WebUrl::toString);
    }

    @Override
    public String asText() {
        if (markup == null) {
            markup = element.outerHtml();
        }
        return markup;
    }

    @Override
    public String textValue() {
        return asText();
    }

    @Override
    public JsonNodeType getNodeType() {
        return JsonNodeType.STRING;
    }

    @Override
    public JsonToken asToken() {
        return JsonToken.VALUE_STRING;
    }

    @Override
    public void serialize(JsonGenerator generator, SerializerProvider provider) throws IOException {
        generator.writeString(asText());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HtmlElementNode that && asText().equals(that.asText());
    }

    @Override
    public int hashCode() {
        return asText().hashCode();
    }
}
