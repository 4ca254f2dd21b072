package dev.fanout.dsl.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.internal.json.Json;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;

/** Produces the rows of a {@code list} or {@code range} step, before its {@code fields} are applied. */
public final class InlineRowSource {
    /** A single-use row sequence. The rows of a range are computed on demand. */
    public record Rows(long size, Iterator<JsonNode> iterator) {
        static Rows of(List<JsonNode> rows) {
            return new Rows(rows.size(), rows.iterator());
        }
    }

    private InlineRowSource() {}

    /**
     * Evaluates the step's source eagerly, so that errors in {@code input} are thrown here and not during iteration.
     *
     * @param previousRow the previous step's row, which is {@code .} in a {@code list} expression
     */
    public static Rows createRows(Step step, Variables input, JsonNode previousRow) {
        Rows rows = computeRows(step.source(), input, previousRow);
        return step.rows() == null ? rows : Rows.of(selectRows(step.rows(), input, rows.iterator()::forEachRemaining));
    }

    /** Applies a step's {@code rows} expression to the array of all {@code sourceRows}. */
    static List<JsonNode> selectRows(Expression rowsExpression, Variables input, RowStream sourceRows) {
        ArrayNode bufferedRows = Json.createArray();
        sourceRows.forEachRow(row -> {
            if (bufferedRows.add(row).size() > OperationLimit.MAX_VALUES) {
                throw new LimitException("a step with rows:", OperationLimit.MAX_VALUES, "rows");
            }
        });
        return rowsExpression.evaluateAll(input, bufferedRows);
    }

    private static Rows computeRows(StepSource source, Variables input, JsonNode previousRow) {
        if (source instanceof StepSource.Items list) {
            return Rows.of(Json.streamValues(list.items().evaluate(input)).toList());
        }
        if (source instanceof StepSource.Computed list) {
            return Rows.of(list.expression().evaluateAll(input, previousRow));
        }
        RangeRows values = RangeRows.of((StepSource.Range) source, input);
        return new Rows(
                values.size(),
                LongStream.range(0, values.size()).mapToObj(values.row()).iterator());
    }
}
