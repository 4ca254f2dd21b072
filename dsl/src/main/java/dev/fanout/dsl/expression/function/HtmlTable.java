package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.markup.HtmlElementNode;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jsoup.nodes.Element;

/** Expands the {@code rowspan} and {@code colspan} of an HTML table, so that each cell is at its column's index. */
final class HtmlTable {
    /** The limits of the HTML standard. */
    private static final int MAX_COLUMN_SPAN = 1_000;

    private static final int MAX_ROW_SPAN = 65_534;

    private static final Pattern SPAN = Pattern.compile("\\s*\\+?0*(\\d{1,9})");

    /** A cell that covers its column up to but not including the row {@code endRow}. */
    private record Span(JsonNode cell, int endRow) {}

    private final List<JsonNode> rows = new ArrayList<>();

    private HtmlTable() {}

    /** Returns one array of cells for each row of a table, a section of a table, or a fragment of rows. */
    static List<JsonNode> readRows(Element table) {
        HtmlTable result = new HtmlTable();
        result.addSection(table.nameIs("tr") ? List.of(table) : listChildren(table, "tr"));
        listChildren(table, "thead", "tbody", "tfoot")
                .forEach(section -> result.addSection(listChildren(section, "tr")));
        return result.rows;
    }

    private static List<Element> listChildren(Element parent, String... names) {
        return parent.children().stream()
                .filter(child -> List.of(names).contains(child.normalName()))
                .toList();
    }

    /** A span ends with its section. A position that no cell covers is null. */
    private void addSection(List<Element> section) {
        TreeMap<Integer, Span> spans = new TreeMap<>();
        for (int rowIndex = 0; rowIndex < section.size(); rowIndex++) {
            int currentRow = rowIndex;
            spans.values().removeIf(span -> span.endRow() <= currentRow);
            int column = 0;
            for (Element cell : listChildren(section.get(rowIndex), "td", "th")) {
                while (spans.containsKey(column)) {
                    column++;
                }
                int rowSpan = parseSpan(cell, "rowspan", MAX_ROW_SPAN);
                Span span = new Span(HtmlElementNode.ofCell(cell), rowSpan == 0 ? section.size() : rowIndex + rowSpan);
                for (int i = Math.max(1, parseSpan(cell, "colspan", MAX_COLUMN_SPAN)); i > 0; i--) {
                    OperationLimit.recordOperation();
                    spans.putIfAbsent(column++, span);
                }
            }
            ArrayNode row = Json.createArray();
            for (int i = 0; !spans.isEmpty() && i <= spans.lastKey(); i++) {
                OperationLimit.recordOperation();
                Span span = spans.get(i);
                row.add(span == null ? NullNode.instance : span.cell());
            }
            rows.add(row);
        }
    }

    private static int parseSpan(Element cell, String attribute, int max) {
        Matcher digits = SPAN.matcher(cell.attr(attribute));
        return digits.lookingAt() ? Math.min(Integer.parseInt(digits.group(1)), max) : 1;
    }
}
