package dev.fanout.dsl.step;

import com.fasterxml.jackson.databind.node.IntNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.json.Json;
import java.util.Optional;
import java.util.stream.Stream;

/** Validates the header of a CSV with no rows, which could otherwise be a one-line error message. */
public final class CsvHeaders {
    private CsvHeaders() {}

    /** Fails if {@code step} reads a column that {@code blankRow} lacks. */
    public static void requireColumns(Step step, Variables variables, CsvRow blankRow) {
        findMissingColumn(step, variables.with("index", IntNode.valueOf(1)), blankRow)
                .ifPresent(error -> {
                    throw StepException.retryable(ErrorCode.CONTENT, error);
                });
    }

    private static Optional<String> findMissingColumn(Step step, Variables variables, CsvRow blankRow) {
        if (step.rows() != null) {
            Optional<String> inRows =
                    step.rows().findMissingColumn(variables, Json.createArray().add(blankRow));
            // Only this form of `rows` is guaranteed to emit the CSV's rows unchanged.
            if (inRows.isPresent() || !step.rows().toString().matches("\\.\\[]( *\\| *select\\([^|]*\\))?")) {
                return inRows;
            }
        }
        Stream<String> inFields =
                step.fields().values().stream().flatMap(field -> field.findMissingColumn(variables, blankRow).stream());
        Stream<String> inSave = Stream.ofNullable(step.save())
                .flatMap(save -> save.columns().stream())
                .filter(column -> !step.fields().containsKey(column) && !blankRow.has(column))
                .map(blankRow::describeMissingColumn);
        return Stream.concat(inFields, inSave).findFirst();
    }
}
