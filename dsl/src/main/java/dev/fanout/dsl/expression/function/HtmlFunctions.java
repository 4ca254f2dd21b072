package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.markup.HtmlElementNode;
import dev.fanout.dsl.markup.HtmlParser;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.select.Evaluator;
import org.jsoup.select.Selector;

/** {@code css}, {@code text}, {@code attr} and {@code table}. */
public final class HtmlFunctions {
    private static final Pattern PREFIXED_NAME =
            Pattern.compile("(?<![\\w.#\\[-])([A-Za-z][\\w-]*):([A-Za-z][\\w-]*+)(?!\\()");

    private HtmlFunctions() {}

    public static void addTo(Map<String, Function> functions) {
        functions.put("css/1", FunctionAdapters.of((scope, in, selector) -> select(in, selector)));
        functions.put(
                "text/0",
                FunctionAdapters.of(
                        in -> in.isNull() ? in : TextNode.valueOf(toMarkup(in).getText())));
        functions.put(
                "attr/1", FunctionAdapters.of((scope, in, name) -> List.of(in.isNull() ? in : getAttribute(in, name))));
        functions.put("table/0", (scope, args, in, path, output, version) -> {
            for (JsonNode row : in.isNull() ? List.<JsonNode>of() : HtmlTable.readRows(findTable(in))) {
                output.emit(row, null);
            }
        });
    }

    private static List<JsonNode> select(JsonNode in, String selector) throws JsonQueryException {
        return in.isNull()
                ? List.of()
                : toMarkup(in).getElement().select(parseSelector(selector)).stream()
                        .<JsonNode>map(HtmlElementNode::new)
                        .toList();
    }

    public static Evaluator parseSelector(String selector) throws JsonQueryException {
        try {
            return Selector.evaluatorOf(selector);
        } catch (IllegalStateException | IllegalArgumentException e) {
            Matcher prefixed = PREFIXED_NAME.matcher(selector);
            throw new JsonQueryException(
                    "\"" + Strings.abbreviate(selector, 100) + "\" is not a valid CSS selector"
                            + (prefixed.find()
                                    ? "; write the XML name %s as %s|%s"
                                            .formatted(prefixed.group(), prefixed.group(1), prefixed.group(2))
                                    : ""),
                    e);
        }
    }

    private static JsonNode getAttribute(JsonNode in, String name) throws JsonQueryException {
        HtmlElementNode markup = toMarkup(in);
        Element element = markup.getElement();
        Optional<String> link = name.startsWith("abs:") && element.hasAttr(name.substring(4))
                ? markup.resolveLink(element.attr(name.substring(4)))
                : Optional.empty();
        if (link.isPresent()) {
            return TextNode.valueOf(link.get());
        }
        return element.hasAttr(name) ? TextNode.valueOf(element.attr(name)) : NullNode.instance;
    }

    private static Element findTable(JsonNode in) throws JsonQueryException {
        Element element = toMarkup(in).getElement();
        if (element.nameIs("tr")
                || element.nameIs("table")
                || element.selectFirst("> tr, > thead, > tbody, > tfoot") != null) {
            return element;
        }
        List<Element> tables = element.select("table");
        if (tables.size() != 1) {
            throw new JsonQueryException("table needs one table, and its input has " + tables.size()
                    + "; select one, as in css(\"#prices\") | table");
        }
        return tables.get(0);
    }

    private static HtmlElementNode toMarkup(JsonNode in) throws JsonQueryException {
        if (in instanceof HtmlElementNode markup) {
            return markup;
        }
        if (!in.isTextual()) {
            throw new JsonQueryException(Strings.abbreviate(Json.write(in), 40) + " is not HTML");
        }
        Document fragment = HtmlParser.parseFragment(in.asText(), "");
        return new HtmlElementNode(
                fragment.childNodeSize() == 1 && fragment.childrenSize() == 1 ? fragment.child(0) : fragment);
    }
}
