package dev.fanout.cli.dryrun;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.dsl.step.StepSink;
import dev.fanout.store.sink.UserSqlExecutor;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects one step's output: its first rows, a preview of the rows that it would save, and the total row count. */
final class StepPreview implements StepSink {
    static final int MAX_PREVIEW_ROWS = 5;

    /** Converting a row to its columns' types can need the database, so only this many are converted. */
    private static final int MAX_CONVERTED_ROWS = 100_000;

    private final List<JsonNode> firstRows = new ArrayList<>();
    private final SavePreview savePreview;
    private long rowCount;

    /** {@code typeSource} returns the database that resolves the step's column types, or empty if all are text. */
    StepPreview(Supplier<Optional<UserSqlExecutor>> typeSource, ZoneId zone) {
        this.savePreview = new SavePreview(typeSource, zone, MAX_PREVIEW_ROWS);
    }

    @Override
    public void addEntry(StepOutput.Entry entry) {
        if (entry instanceof StepOutput.SavedRow row && rowCount < MAX_CONVERTED_ROWS) {
            savePreview.addRow(row);
        } else if (entry instanceof StepOutput.ResultRow result && ++rowCount <= MAX_PREVIEW_ROWS) {
            firstRows.add(result.row());
        }
    }

    @Override
    public void flush() {
        savePreview.flush();
    }

    /** Only one row is followed, so every value is new. */
    @Override
    public Set<String> recordAndFilterNewValues(Step step, List<String> values) {
        return Set.copyOf(values);
    }

    long getRowCount() {
        return rowCount;
    }

    List<JsonNode> getFirstRows() {
        return firstRows;
    }

    List<String> getSavedColumns() {
        return savePreview.getColumns();
    }

    List<List<@Nullable String>> getFirstSavedRows() {
        return savePreview.getPreviewRows();
    }
}
