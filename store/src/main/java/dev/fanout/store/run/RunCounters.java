package dev.fanout.store.run;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.model.Step;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.Transaction;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One transaction's increments to a run's counters, by step. */
public final class RunCounters {
    public static final class StepCounters {
        public long total;
        public long succeeded;
        public long skipped;
        public long dead;
        public long cancelled;
        public long retries;
        public long truncated;
        public boolean hasEmptySource;

        public @Nullable Failure latestFailure;
        public @Nullable String tableName;
        public long inserted;
        public long updated;
        public long unchanged;
        public long removed;
        public @Nullable String removalSkipped;
    }

    private final Map<String, StepCounters> countersByStep = new TreeMap<>();

    public StepCounters getStepCounters(String step) {
        return countersByStep.computeIfAbsent(step, unused -> new StepCounters());
    }

    /** Returns the counters of a step that has a {@code save}, with its table. */
    public StepCounters getTableCounters(Step step) {
        StepCounters counters = getStepCounters(step.name());
        counters.tableName = requireNonNull(step.save()).getTableName();
        return counters;
    }

    /** Call last in a transaction. Rows are updated in step order, so their locks are brief and cannot deadlock. */
    public void writeDeltas(Transaction transaction, long runId) {
        countersByStep.forEach((step, delta) -> transaction
                .createStatement("""
                insert into fanout.run_counter as c
                       (run_id, step, slot, total, succeeded, skipped, dead, cancelled, retries, truncated, error, error_at, updated_at, last_outcome_at,
                           table_name, inserted, updated, unchanged, removed, removal_skipped, has_empty_source)
                        values (:runId, :step, pg_backend_pid() % 64, :total, :succeeded, :skipped, :dead, :cancelled, :retries, :truncated,
                        :error, case when :error::text is not null then now() end, clock_timestamp(),
                        case when :hasOutcome then clock_timestamp() end, :tableName, :inserted, :updated, :unchanged, :removed, :removalSkipped,
                                :hasEmptySource)
                on conflict (run_id, step, slot) do update
                set total = c.total + excluded.total, succeeded = c.succeeded + excluded.succeeded,
                    skipped = c.skipped + excluded.skipped, dead = c.dead + excluded.dead, cancelled = c.cancelled + excluded.cancelled,
                    retries = c.retries + excluded.retries, truncated = c.truncated + excluded.truncated,
                    error = coalesce(excluded.error, c.error), error_at = coalesce(excluded.error_at, c.error_at),
                    updated_at = excluded.updated_at, last_outcome_at = coalesce(excluded.last_outcome_at, c.last_outcome_at),
                            table_name = coalesce(excluded.table_name, c.table_name), inserted = c.inserted + excluded.inserted,
                            updated = c.updated + excluded.updated, unchanged = c.unchanged + excluded.unchanged,
                            removed = c.removed + excluded.removed, removal_skipped = excluded.removal_skipped,
                            has_empty_source = c.has_empty_source or excluded.has_empty_source
                """)
                .bind("runId", runId)
                .bind("step", step)
                .bind("hasOutcome", delta.succeeded + delta.skipped + delta.dead + delta.retries > 0)
                .bind("total", delta.total)
                .bind("succeeded", delta.succeeded)
                .bind("skipped", delta.skipped)
                .bind("dead", delta.dead)
                .bind("cancelled", delta.cancelled)
                .bind("retries", delta.retries)
                .bind("truncated", delta.truncated)
                .bind("hasEmptySource", delta.hasEmptySource)
                .bind("tableName", delta.tableName)
                .bind("inserted", delta.inserted)
                .bind("updated", delta.updated)
                .bind("unchanged", delta.unchanged)
                .bind("removed", delta.removed)
                .bind("removalSkipped", delta.removalSkipped)
                .bind("error", delta.latestFailure == null ? null : delta.latestFailure.formatHeadline())
                .execute());
    }

    /** Recomputes the counters from the tasks. The caller holds the exclusive run lock or has just inserted the run. */
    public static void recountTasks(Transaction transaction, long runId) {
        transaction
                .createStatement(
                        "update fanout.run_counter set total = 0, succeeded = 0, skipped = 0, dead = 0, dismissed = 0, cancelled = 0 where run_id = :runId")
                .bind("runId", runId)
                .execute();
        IdRange.streamTaskRanges(transaction, runId)
                .forEach(range -> range.bindTo(transaction.createStatement("""
                insert into fanout.run_counter as c (run_id, step, slot, total, succeeded, skipped, dead, dismissed, cancelled)
                select run_id, step, 0, count(*), count(*) filter (where state = 'succeeded'), count(*) filter (where state = 'skipped'),
                  count(*) filter (where state = 'dead'), count(*) filter (where state = 'dismissed'), count(*) filter (where state = 'cancelled')
                from fanout.task where %s group by run_id, step
                on conflict (run_id, step, slot) do update set total = c.total + excluded.total, succeeded = c.succeeded + excluded.succeeded,
                  skipped = c.skipped + excluded.skipped, dead = c.dead + excluded.dead, dismissed = c.dismissed + excluded.dismissed,
                  cancelled = c.cancelled + excluded.cancelled, updated_at = clock_timestamp()
                """.formatted(IdRange.CONDITION)))
                        .execute());
    }
}
