package dev.fanout.dsl.content;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.fanout.internal.json.CsvRow;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The records of a CSV or JSON Lines document. To jq it is an array; by default each item is a row. */
@SuppressWarnings("unchecked") // ArrayNode overrides the generic deepCopy with an unchecked conversion.
public final class RecordList extends ArrayNode {
    private @Nullable CsvRow blankRow;

    RecordList() {
        super(JsonNodeFactory.instance);
    }

    void setBlankRow(CsvRow row) {
        blankRow = row;
    }

    /** For a CSV, a row with each of the header's columns and no values. */
    public Optional<CsvRow> getBlankRow() {
        return Optional.ofNullable(blankRow);
    }
}
