package dev.fanout.dsl.markup;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Parser;

/** Parses HTML pages and fragments. A browser drops the tags of a row or a cell outside a table; this keeps them. */
public final class HtmlParser {
    private static final Pattern TABLE_PART =
            Pattern.compile("(?i)<(table|t[dhr]|tbody|thead|tfoot|caption|colgroup)[\\s>]");

    private HtmlParser() {}

    public static Document parsePage(String html, String baseUrl) {
        Matcher firstPart = TABLE_PART.matcher(html);
        boolean isTableFragment = firstPart.find()
                && !firstPart.group(1).equalsIgnoreCase("table")
                && !html.substring(0, firstPart.start()).matches("(?is).*<(!doctype|html|head|body)[\\s>].*");
        Document page = isTableFragment ? parseFragment(html, baseUrl) : Jsoup.parse(html, baseUrl);
        page.outputSettings().prettyPrint(false);
        return page;
    }

    /** Parses text as a template's content, where a table's parts are valid if they come first. */
    public static Document parseFragment(String html, String baseUrl) {
        Document fragment = new Document(baseUrl);
        fragment.outputSettings().prettyPrint(false);
        fragment.appendChildren(Parser.parseFragment(html, new Element("template"), baseUrl));
        Matcher firstPart = TABLE_PART.matcher(html);
        if (firstPart.find() && firstPart.start() > 0 && fragment.selectFirst(firstPart.group(1)) == null) {
            // Another element comes first, or the tag is only text in a script or a comment.
            Document before = parseFragment(html.substring(0, firstPart.start()), baseUrl);
            if (!fragment.data().contains(firstPart.group())) {
                before.appendChildren(
                        Parser.parseFragment(html.substring(firstPart.start()), new Element("template"), baseUrl));
                return before;
            }
        }
        return fragment;
    }
}
