package dev.fanout.dsl.expression.runtime;

import dev.fanout.internal.json.CsvRow;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/** An expression read a column that a CSV's header lacks. jq's {@code try} and {@code ?} catch it. */
public final class MissingColumnException extends JsonQueryException {
    MissingColumnException(CsvRow row, String column) {
        super(row.describeMissingColumn(column));
    }
}
