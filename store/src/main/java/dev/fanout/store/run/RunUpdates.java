package dev.fanout.store.run;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Priority;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Inserts, updates and deletes runs. A state transition requires the exclusive {@link RunLock}. */
public final class RunUpdates {
    private RunUpdates() {}

    /** Inserts a run and returns its id. {@code variable} is {@code $run} without the id. */
    public static long insertRun(
            Transaction transaction,
            String job,
            long definitionId,
            RunCause cause,
            Priority priority,
            JsonNode variable) {
        return transaction
                .createStatement("""
                insert into fanout.run (job, definition_id, cause, priority, variable, scheduled_for)
                values (:job, :definitionId, :cause, :priority, :variable::jsonb, :time::timestamptz) returning id
                """)
                .bind("job", job)
                .bind("definitionId", definitionId)
                .bind("cause", cause.getLabel())
                .bind("priority", priority.getLabel())
                .bind("variable", Json.write(variable))
                .bind("time", variable.path("time").asText())
                .queryLong();
    }

    /** Inserts the run of a hook, whose {@code $run} describes the finished run {@code parentId}. */
    public static void insertHookRun(Transaction transaction, long parentId, RunCause hook) {
        transaction
                .createStatement("""
                insert into fanout.run (job, definition_id, cause, parent_id, scheduled_for, started_at, variable)
                select r.job, r.definition_id, :cause, r.id, r.scheduled_for, r.finished_at,
                       r.variable || jsonb_build_object(
                           'id', v.id, 'job', v.job, 'state', v.state, 'error', v.error, 'total', v.total,
                           'pending', v.pending, 'succeeded', v.succeeded, 'skipped', v.skipped, 'dead', v.dead,
                           'cancelled', v.cancelled, 'truncated', v.truncated, 'tables', v.tables)
                from fanout.run r join fanout.runs v using (id) where id = :parentId
                """)
                .bind("cause", hook.getLabel())
                .bind("parentId", parentId)
                .execute();
    }

    public static void setFileDigest(Transaction transaction, long id, String digest) {
        transaction
                .createStatement("update fanout.run set digest = :digest where id = :id")
                .bind("id", id)
                .bind("digest", digest)
                .execute();
    }

    /** Excludes a run from {@link RunRepository#IS_COMPLETE_SUCCESS}. */
    public static void markOverridden(Transaction transaction, long id) {
        transaction
                .createStatement("update fanout.run set has_overrides = true where id = :id")
                .bind("id", id)
                .execute();
    }

    public static void markPlanned(Transaction transaction, long id) {
        transaction
                .createStatement("update fanout.run set planned_at = clock_timestamp() where id = :id")
                .bind("id", id)
                .execute();
    }

    /** Records a planning error. The run is then finished in the same way as an aborted run. */
    public static void recordPlanningError(Transaction transaction, long id, String reason) {
        transaction
                .createStatement(
                        "update fanout.run set failure_reason = :reason where id = :id and state = 'running' and planned_at is null")
                .bind("id", id)
                .bind("reason", Strings.sanitizeForPostgres(reason))
                .execute();
    }

    /** Records the first reason for which a task aborted the run. */
    public static void recordAbortReason(Transaction transaction, long id, String reason) {
        transaction
                .createStatement(
                        "update fanout.run set failure_reason = :reason where id = :id and failure_reason is null")
                .bind("id", id)
                .bind("reason", reason)
                .execute();
    }

    /**
     * As {@link #recordAbortReason}, but only if the run has been active for {@code minAge} since its start or its last
     * retry.
     */
    public static void abortOldRun(SqlSession sql, long id, Duration minAge, String reason) {
        sql.createStatement("""
                update fanout.run set failure_reason = :reason
                where id = :id and state = 'running' and failure_reason is null
                  and coalesce(restarted_at, started_at) < now() - :minAge::interval
                """)
                .bind("id", id)
                .bind("minAge", minAge)
                .bind("reason", reason)
                .execute();
    }

    public static void markFinished(Transaction transaction, long id, RunState state, @Nullable String reason) {
        transaction
                .createStatement("""
                update fanout.run
                set state = :state, failure_reason = :reason, finished_at = clock_timestamp(),
                    has_tolerated_failures = :state = 'succeeded' and exists (select from fanout.run_counter where run_id = :id having sum(dead) > 0)
                where id = :id
                """)
                .bind("id", id)
                .bind("state", state.getLabel())
                .bind("reason", reason)
                .execute();
    }

    /** Makes a failed run active again under {@code definitionId}, and clears its errors. */
    public static void restartRun(Transaction transaction, long id, long definitionId) {
        transaction
                .createStatement("""
                update fanout.run
                set state = 'running', finished_at = null, failure_reason = null, has_tolerated_failures = false,
                    retry_generation = retry_generation + 1, restarted_at = now(), definition_id = :definitionId,
                    planned_at = coalesce(planned_at, case when cause = 'queue' then now() end),
                    retry_wait_millis = retry_wait_millis + extract(epoch from clock_timestamp() - finished_at) * 1000
                where id = :id;
                update fanout.run_counter set error = null, error_at = null, removal_skipped = null where run_id = :id
                """)
                .bind("id", id)
                .bind("definitionId", definitionId)
                .execute();
    }

    public static void deleteRun(Transaction transaction, long id) {
        IdRange.streamTaskRanges(transaction, id)
                .forEach(range -> range.bindTo(transaction.createStatement("""
                delete from fanout.failed_attempt where run_id = :runId and task_id > :afterId and task_id <= :lastId;
                with deleted as (delete from fanout.task where %s returning key)
                delete from fanout.task_key
                where job = (select job from fanout.run where id = :runId) and key = any(array(select key from deleted where key is not null))
                """.formatted(IdRange.CONDITION)))
                        .execute());
        for (Optional<DedupKey> key = Optional.of(new DedupKey("", "")); key.isPresent(); ) {
            key = deleteDedupKeys(transaction, id, key.get());
        }
        RunFileRepository.deleteFiles(transaction, id);
        IdRange.deleteRunRows(transaction, "fanout.fan_in", id, IdRange.MAX_ROWS);
        transaction
                .createStatement("delete from fanout.run where id = :id")
                .bind("id", id)
                .execute();
    }

    private record DedupKey(String scope, String hexDigest) {}

    /** Deletes one batch of the keys that follow {@code after}, and returns the last of them. */
    private static Optional<DedupKey> deleteDedupKeys(Transaction transaction, long runId, DedupKey after) {
        return transaction
                .createStatement("""
                with deleted as (delete from fanout.dedup_key where ctid = any(array(
                  select ctid from fanout.dedup_key where run_id = :runId and (scope, digest) > (:scope, decode(:digest, 'hex'))
                  order by scope, digest limit :limit)) returning scope, digest)
                select scope, encode(digest, 'hex') from deleted order by scope desc, digest desc limit 1
                """)
                .bind("runId", runId)
                .bind("scope", after.scope())
                .bind("digest", after.hexDigest())
                .bind("limit", IdRange.MAX_ROWS)
                .queryFirst(row -> new DedupKey(row.getString(1), row.getString(2)));
    }
}
