package dev.fanout.store.sink;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.step.AutoColumns;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Upserts rows into users' tables and counts them, caching each table's types per run. Not thread-safe. */
public final class TableUpserter {
    private static final int MAX_CACHED_TABLES = 100;

    /** A table can be altered between two runs, or before a retry. */
    private record CacheKey(RunContext.Key run, int stepIndex) {}

    private record CachedTable(
            TargetTable table, TargetTable.Relation relation, Map<List<String>, UpsertStatement> statements) {
        static CachedTable load(SqlSession sql, TargetTable table) {
            return new CachedTable(table, table.requireComplete().loadRelation(sql), new HashMap<>());
        }

        UpsertStatement getStatement(List<String> updatedColumns) {
            return statements.computeIfAbsent(updatedColumns, columns -> new UpsertStatement(table, relation, columns));
        }
    }

    private record Batch(UpsertStatement statement, List<StepOutput.SavedRow> rows) {}

    private final Cache<CacheKey, CachedTable> cache = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED_TABLES)
            .executor(Runnable::run)
            .build();

    /**
     * Upserts every version of each key, in passes, so that the last version wins. Otherwise, whether a rejected row
     * fails its task would depend on the other rows in the batch. The first pass contains every key, and so acquires
     * all the row locks.
     *
     * @param rows one or more rows of one step
     * @param updatedColumns returns those of a step's columns that are overwritten in an existing row
     */
    public void upsertAllVersions(
            SqlSession sql,
            RunContext run,
            List<StepOutput.SavedRow> rows,
            Function<Step, List<String>> updatedColumns,
            RunCounters counters) {
        Batch batch = prepareBatch(sql, run, rows, updatedColumns);
        RunCounters.StepCounters delta = counters.getTableCounters(rows.get(0).step());
        delta.unchanged += rows.size();
        splitIntoPasses(batch.rows())
                .forEach(pass -> addChanges(delta, batch.statement().execute(sql, run, pass)));
    }

    /** Upserts only the last row for each key. A row that differs from the previous one with its key counts as updated. */
    public void upsertLatestVersions(
            SqlSession sql, RunContext run, List<StepOutput.SavedRow> rows, RunCounters counters) {
        Batch batch =
                prepareBatch(sql, run, rows, step -> requireNonNull(step.save()).columns());
        RunCounters.StepCounters delta = counters.getTableCounters(rows.get(0).step());
        delta.unchanged += rows.size();
        addChanges(delta, batch.statement().execute(sql, run, batch.rows()));
        addChanges(
                delta,
                new UpsertStatement.ChangeCounts(
                        0,
                        splitIntoPasses(batch.rows()).stream()
                                .skip(1)
                                .mapToInt(List::size)
                                .sum()));
    }

    private static void addChanges(RunCounters.StepCounters delta, UpsertStatement.ChangeCounts changes) {
        delta.inserted += changes.inserted();
        delta.updated += changes.updated();
        delta.unchanged -= changes.inserted() + changes.updated();
    }

    /** The pass at index N has version N of each key. A row that equals the previous version is omitted. */
    private static List<List<StepOutput.SavedRow>> splitIntoPasses(List<StepOutput.SavedRow> rows) {
        List<List<StepOutput.SavedRow>> passes = new ArrayList<>();
        Map<List<String>, List<StepOutput.SavedRow>> versions = new HashMap<>();
        for (StepOutput.SavedRow row : rows) {
            List<StepOutput.SavedRow> earlierVersions =
                    versions.computeIfAbsent(row.key(), unused -> new ArrayList<>(1));
            if (earlierVersions.isEmpty()
                    || !earlierVersions.get(earlierVersions.size() - 1).cells().equals(row.cells())) {
                if (passes.size() == earlierVersions.size()) {
                    passes.add(new ArrayList<>());
                }
                passes.get(earlierVersions.size()).add(row);
                earlierVersions.add(row);
            }
        }
        return passes;
    }

    /** A table with automatic columns is not cached, because other workers alter it. */
    private Batch prepareBatch(
            SqlSession sql,
            RunContext run,
            List<StepOutput.SavedRow> rows,
            Function<Step, List<String>> updatedColumns) {
        Step step = rows.get(0).step();
        if (!requireNonNull(step.save()).hasAutoColumns()) {
            CachedTable cached = cache.get(
                    new CacheKey(run.getKey(), step.index()),
                    unused -> CachedTable.load(sql, TargetTable.resolve(sql, step)));
            return new Batch(cached.getStatement(updatedColumns.apply(step)), rows);
        }
        AutoColumns autoColumns = new AutoColumns(rows);
        TargetTable table = AutoColumnManager.prepareTable(sql, run.job().name(), autoColumns);
        return new Batch(
                CachedTable.load(sql, table).getStatement(updatedColumns.apply(table.step())),
                autoColumns.expandRows(table.step()));
    }

    /** Clears the cached table metadata. Call when a table may have been altered. */
    public void clearCache() {
        cache.invalidateAll();
    }
}
