package dev.fanout.internal.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.internal.text.Names;
import dev.fanout.internal.text.Strings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A CSV's row. Its columns are found in any letter case, and expressions reject a column that it lacks. */
@SuppressWarnings("unchecked") // ObjectNode overrides the generic deepCopy with an unchecked conversion.
public final class CsvRow extends ObjectNode {
    public CsvRow() {
        super(JsonNodeFactory.instance);
    }

    /** Returns the column that {@code name} denotes, or {@code name} itself if no single column matches. */
    public String resolveName(String name) {
        List<String> matches = Names.findIgnoringCase(name, _children.keySet());
        return matches.size() == 1 ? matches.get(0) : name;
    }

    @Override
    public @Nullable JsonNode get(String name) {
        JsonNode exact = super.get(name);
        return exact != null ? exact : super.get(resolveName(name));
    }

    @Override
    public JsonNode path(String name) {
        return super.path(resolveName(name));
    }

    @Override
    public ObjectNode deepCopy() {
        return new CsvRow().setAll(super.deepCopy());
    }

    public String describeMissingColumn(String name) {
        String header = Strings.abbreviate(String.join(", ", _children.keySet()), 200);
        return Names.findIgnoringCase(name, _children.keySet()).isEmpty()
                ? "the CSV has no column \"%s\"; its header is: %s. Put ? after an optional column, or set header_line if that is not the header"
                        .formatted(name, header)
                : "several columns match \"%s\"; write one exactly as in the header: %s".formatted(name, header);
    }
}
