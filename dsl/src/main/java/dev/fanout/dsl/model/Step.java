package dev.fanout.dsl.model;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.content.ContentFormat;
import dev.fanout.dsl.content.ContentReader;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.internal.json.Json;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One step of a job.
 *
 * @param index its zero-based position in its {@link StepSequence}
 * @param batchSize how many of its rows later steps receive as one list, or 0 for single rows
 * @param variables every variable that its expressions and placeholders reference
 */
public record Step(
        String name,
        int index,
        StepLink link,
        StepSource source,
        @Nullable Expression unique,
        @Nullable Expression rows,
        Map<String, Expression> fields,
        @Nullable SaveTarget save,
        int batchSize,
        AttemptPolicy policy,
        StepLimits limits,
        Set<String> variables) {

    /** The variable in which a fan-in step reads the counts of the tasks that it waited for. */
    public static final String CHILDREN = "children";

    /** Among {@link #variables} if the step may read {@code $run.previous}. */
    public static final String PREVIOUS_TIME = "@previous";

    public Step withSave(SaveTarget newSave) {
        return new Step(name, index, link, source, unique, rows, fields, newSave, batchSize, policy, limits, variables);
    }

    /** Returns true if the step has {@code after}. It then always runs as a task, whatever its source. */
    public boolean isFanIn() {
        return link.trigger() != StepLink.Trigger.ROW;
    }

    public boolean isTask() {
        return source instanceof StepSource.Request || source instanceof StepSource.Java;
    }

    /**
     * Restores a row of this step that was stored as plain JSON; see {@link ContentReader#restoreRow}. An object that
     * the step's {@link #rows()} expression may have constructed is not treated as a CSV row.
     */
    public JsonNode restoreRow(JsonNode row) {
        if (row.isObject() && rows != null && rows.buildsObjects()) {
            return row;
        }
        return findContentReader().map(reader -> reader.restoreRow(row)).orElse(row);
    }

    /** As {@link #restoreRow}, for the value of the step's variable, which is a list of rows if the step has a batch. */
    public JsonNode restoreVariable(JsonNode value) {
        return batchSize == 0
                ? restoreRow(value)
                : Json.createArray()
                        .addAll(Json.streamValues(value).map(this::restoreRow).toList());
    }

    /** Returns true if {@link #restoreRow} can change a row of this step. */
    public boolean hasTypedRows() {
        return findContentReader()
                .filter(reader -> reader.format() == ContentFormat.CSV || reader.format() == ContentFormat.XML)
                .isPresent();
    }

    private Optional<ContentReader> findContentReader() {
        if (source instanceof StepSource.File file) {
            return Optional.of(file.reader());
        }
        return source instanceof StepSource.Request request ? Optional.of(request.reader()) : Optional.empty();
    }

    /** Returns true if the step's rows come from a file or a statement. */
    public boolean hasExternalSource() {
        return source instanceof StepSource.Sql || source instanceof StepSource.File;
    }

    /** Returns true if the step can only be evaluated inside a database transaction. */
    public boolean requiresTransaction() {
        return unique != null || hasExternalSource();
    }

    /** Returns true if the step's {@code save} has {@code missing}. */
    public boolean hasRemoval() {
        return save != null && save.sync().removal() != null;
    }
}
