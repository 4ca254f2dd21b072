package dev.fanout.cli.dryrun;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.step.AutoColumns;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.sink.UserSqlExecutor;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Converts a step's rows as saving would, and keeps the first few to show. */
final class SavePreview {
    private static final int BATCH_ROWS = 1_000;

    private final Supplier<Optional<UserSqlExecutor>> database;
    private final ZoneId zone;
    private final int maxPreviewRows;
    private final List<StepOutput.SavedRow> batch = new ArrayList<>();
    private final List<List<@Nullable String>> previewRows = new ArrayList<>();

    private List<String> columns = List.of();

    /** {@code database} returns empty if every column is of type text. */
    SavePreview(Supplier<Optional<UserSqlExecutor>> database, ZoneId zone, int maxPreviewRows) {
        this.database = database;
        this.zone = zone;
        this.maxPreviewRows = maxPreviewRows;
    }

    void addRow(StepOutput.SavedRow row) {
        batch.add(row);
        if (batch.size() == BATCH_ROWS) {
            flush();
        }
    }

    /** Converts the rows that are still buffered, and fails if one does not fit its columns. */
    void flush() {
        if (batch.isEmpty()) {
            return;
        }
        List<StepOutput.SavedRow> rows = batch;
        if (requireNonNull(batch.get(0).step().save()).hasAutoColumns()) {
            AutoColumns autoColumns = new AutoColumns(batch);
            rows = autoColumns.expandRows(autoColumns.createStep(List.of()));
        }
        if (previewRows.isEmpty()) {
            columns = requireNonNull(rows.get(0).step().save()).columns();
        }
        List<List<@Nullable String>> converted = convertRows(rows);
        previewRows.addAll(converted.subList(0, Math.min(converted.size(), maxPreviewRows - previewRows.size())));
        batch.clear();
    }

    private List<List<@Nullable String>> convertRows(List<StepOutput.SavedRow> rows) {
        return database.get()
                .map(queries -> queries.previewRows(rows, zone))
                .orElseGet(() -> rows.stream()
                        .map(row -> row.cells().stream()
                                .<@Nullable String>map(cell -> cell == null ? null : cell.text())
                                .toList())
                        .toList());
    }

    List<String> getColumns() {
        return columns;
    }

    List<List<@Nullable String>> getPreviewRows() {
        return previewRows;
    }
}
