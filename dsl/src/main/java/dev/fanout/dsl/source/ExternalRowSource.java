package dev.fanout.dsl.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.ValueTemplate;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Produces the rows of a {@code file} or {@code sql} step, before its {@code fields} are applied. */
public final class ExternalRowSource {
    private ExternalRowSource() {}

    /** Evaluates the step's placeholders eagerly, so that errors in {@code input} are thrown here and not during iteration. */
    public static RowStream openRows(Step step, Variables input, SourceReader sourceReader) {
        if (step.source() instanceof StepSource.File file) {
            return rows -> {
                try {
                    readFile(file, step.rows(), input, sourceReader, rows);
                } catch (StepException e) {
                    throw e.withContext("step " + step.name());
                }
            };
        }
        SourceReader.Query query = bindQuery(step, (StepSource.Sql) step.source(), input);
        RowStream result = rows -> sourceReader.executeQuery(query, rows);
        return step.rows() == null ? result : InlineRowSource.selectRows(step.rows(), input, result)::forEach;
    }

    private static SourceReader.Query bindQuery(Step step, StepSource.Sql sql, Variables input) {
        try {
            sql.requireNoTransactionControl();
        } catch (BadInputException e) {
            // A stored definition has not been validated by this version.
            throw new StorageException(step.name(), String.valueOf(e.getMessage()), false);
        }
        return new SourceReader.Query(
                step,
                sql.statements().stream()
                        .map(statement -> bindStatement(statement, input))
                        .toList(),
                input.getZone());
    }

    private static SourceReader.BoundStatement bindStatement(StepSource.SqlStatement statement, Variables input) {
        return new SourceReader.BoundStatement(
                statement.text(),
                statement.parameters().stream()
                        .map(ValueTemplate.Text::new)
                        .map(parameter -> parameter.isOmitted(input) ? NullNode.instance : parameter.evaluate(input))
                        .toList());
    }

    /** Reads a file's records, or the rows that {@code rowsExpression} selects from it. Fails if there are no rows. */
    public static void readFile(
            StepSource.File file,
            @Nullable Expression rowsExpression,
            Variables input,
            SourceReader sourceReader,
            Consumer<JsonNode> rows) {
        AtomicBoolean isEmpty = new AtomicBoolean(true);
        Consumer<JsonNode> trackingConsumer = rows.andThen(row -> isEmpty.set(false));
        try (InputStream bytes = sourceReader.openFile(file.name())) {
            if (rowsExpression == null) {
                file.reader().readRecords(file.name(), bytes, trackingConsumer);
            } else {
                rowsExpression
                        .evaluateAll(input, file.reader().readFile(file.name(), bytes))
                        .forEach(trackingConsumer);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (isEmpty.get()) {
            throw StepException.permanent(ErrorCode.CONTENT, file.name() + " has no rows");
        }
    }
}
