package dev.fanout.store.inbox;

import dev.fanout.api.Priority;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.task.TaskSubmitter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Moves due tasks from the inbox into runs, and changes the tasks that are still in it. */
public final class InboxRepository {
    /**
     * The definition for the inbox of {@code fanout.job j}: the current one or, if that has no queue step, the latest
     * that has.
     */
    public static final String QUEUE_DEFINITION = """
                (select id, nonce, queue_step from fanout.definition where job = j.name and queue_step is not null
                 order by id = j.definition_id desc, id desc limit 1)
                """;

    private static final int MAX_TASKS_PER_BATCH = 2_000;
    private static final int MAX_BYTES_PER_BATCH = 8 << 20;

    /**
     * What a scheduler has to do for a job. {@code definitionId} is that of {@link #QUEUE_DEFINITION}, or 0 if no task
     * is due.
     */
    public record DueWork(
            String job, long definitionId, int definitionNonce, boolean hasKeyChanges, boolean hasCancelRequests) {
        public boolean hasDueTasks() {
            return definitionId != 0;
        }
    }

    public record DueTask(long id, Priority priority) {}

    public record CancelRequest(long id, long taskId) {}

    private InboxRepository() {}

    /** Returns the work for {@code job}, or for all jobs if it is null. */
    public static List<DueWork> listDueWork(SqlSession sql, @Nullable String job) {
        return sql.createStatement("""
                select name, d.id, d.nonce, has_key_changes, has_cancel_requests
                from (select name, definition_id,
                        exists (select from fanout.inbox where job = job.name and run_at <= now() offset 0) as has_due_tasks,
                        exists (select from fanout.key_change where job = job.name offset 0) as has_key_changes,
                        exists (select from fanout.cancel_request where id > 0) as has_cancel_requests
                      from fanout.job where name = coalesce(:job, name) offset 0) j
                  left join lateral (select * from %s d where has_due_tasks) d on true
                where has_due_tasks or has_key_changes or has_cancel_requests
                """.formatted(QUEUE_DEFINITION))
                .bind("job", job)
                .queryList(row -> new DueWork(
                        row.getString("name"),
                        row.getLong("id"),
                        row.getInt("nonce"),
                        row.getBoolean("has_key_changes"),
                        row.getBoolean("has_cancel_requests")));
    }

    /**
     * Locks the inbox of {@code job}, and returns one batch of due tasks in the order of enqueueing. The batch is empty
     * if another scheduler has the lock. The commit does not wait for the disk, because a lost move is repeated.
     *
     * @param prefersHighPriority whether the batch includes high-priority tasks from behind a backlog
     */
    public static List<DueTask> lockDueTasks(Transaction transaction, String job, boolean prefersHighPriority) {
        return transaction
                .createStatement("""
                set local synchronous_commit = off; set local lock_timeout = '1s'; set local idle_in_transaction_session_timeout = '5s';
                with due as (
                  (select id, run_at, priority, octet_length(payload) as size from fanout.inbox
                   where job = :job and run_at <= now() order by run_at, id + 0 limit :limit)
                  union
                  (select id, run_at, priority, octet_length(payload) from fanout.inbox
                   where :prefersHighPriority and job = :job and run_at <= now() and priority = 'high' order by run_at, id + 0 limit :limit))
                select id, priority
                from (select *, sum(size) over (order by :prefersHighPriority and priority = 'high' desc, run_at, id) as total_size from due) sized
                where total_size <= :maxBytes and (select pg_try_advisory_xact_lock(hashtext('fanout.inbox'), hashtext(:job)))
                order by total_size
                """)
                .bind("job", job)
                .bind("prefersHighPriority", prefersHighPriority)
                .bind("limit", MAX_TASKS_PER_BATCH)
                .bind("maxBytes", MAX_BYTES_PER_BATCH)
                .queryList(row -> new DueTask(row.getLong(1), Priority.parse(row.getString(2))));
    }

    /**
     * Makes the inbox rows {@code ids} tasks of the second step of {@code run}, submits them, and adds them to
     * {@code counters}.
     */
    public static void moveTasks(Transaction transaction, RunContext run, List<Long> ids, RunCounters counters) {
        Step step = run.steps().steps().get(1);
        boolean isKeyed = step.limits().perKey() != null;
        RunCounters.StepCounters delta = counters.getStepCounters(step.name());
        List<Long> counts = transaction
                .createStatement("""
                with moved as (
                    delete from fanout.inbox where id = any(:ids)
                    returning *, is_cancelled or id in (select task_id from fanout.cancel_request where id > 0) as is_ended),
                  inserted as (
                    insert into fanout.task (run_id, id, step, key, state, finished_at, input) overriding system value
                    select :runId, id, :step, key, (case when is_ended then 'cancelled' else 'pending' end)::fanout.task_state,
                      case when is_ended then now() end, :inputPrefix || payload || coalesce(:contextPrefix || context, '') || '}'
                    from moved),
                  published as (
                    insert into fanout.outbox (job, run_id, step, generation, task_ids, is_urgent)
                    select :job, :runId, :step, 1, array_agg(id order by id), :isUrgent from moved
                    where not is_ended and not :isKeyed having count(*) > 0)
                select count(*), count(*) filter (where is_ended) from moved
                """)
                .bind("ids", SqlSession.toLongArray(ids))
                .bind("job", run.job().name())
                .bind("runId", run.id())
                .bind("step", step.name())
                .bind("inputPrefix", "{\"" + run.steps().getFirstStep().name() + "\":")
                .bind("contextPrefix", ",\"" + TaskInputCodec.CONTEXT + "\":")
                .bind("isUrgent", run.isHighPriority())
                .bind("isKeyed", isKeyed)
                .queryOne(row -> List.of(row.getLong(1), row.getLong(2)));
        delta.total += counts.get(0);
        delta.cancelled += counts.get(1);
        if (isKeyed) {
            TaskSubmitter.submitTasks(transaction, run, ids, false, counters);
        }
    }

    /**
     * Cancels a task in the inbox, which then moves to a run like any other. Returns false if there is no such waiting
     * task.
     */
    public static boolean cancelTask(SqlSession sql, long id) {
        return sql.createStatement("""
                update fanout.inbox set is_cancelled = true, run_at = '-infinity', enqueued_at = now()
                where id = :id and not is_cancelled returning true
                """).bind("id", id).queryBoolean();
    }

    /** Makes a scheduled or cancelled task in the inbox due now. Returns false if there is no such task. */
    public static boolean makeTaskDue(SqlSession sql, long id) {
        return sql.createStatement("""
                update fanout.inbox set is_cancelled = false, run_at = '-infinity', enqueued_at = now()
                where id = :id and (is_cancelled or run_at > now()) returning true
                """).bind("id", id).queryBoolean();
    }

    public static List<CancelRequest> listCancelRequests(SqlSession sql, int limit) {
        return sql.createStatement("select id, task_id from fanout.cancel_request order by id limit :limit")
                .bind("limit", limit)
                .queryList(row -> new CancelRequest(row.getLong(1), row.getLong(2)));
    }

    /** Returns false if another scheduler has taken the request. */
    public static boolean takeCancelRequest(Transaction transaction, long id) {
        return transaction.createStatement("""
                set local lock_timeout = '1s';
                delete from fanout.cancel_request
                where id = (select id from fanout.cancel_request where id = :id for update skip locked) returning true
                """).bind("id", id).queryBoolean();
    }

    /** Deletes one batch of the job's inbox with its keys, and returns false if the inbox was empty. */
    public static boolean deleteTasks(Transaction transaction, String job) {
        return transaction
                .createStatement("""
                with deleted as (delete from fanout.inbox
                                 where id = any(array(select id from fanout.inbox where job = :job limit :limit)) returning key),
                  deleted_keys as (delete from fanout.task_key where job = :job and key = any(array(select key from deleted)))
                select exists (select from deleted)
                """)
                .bind("job", job)
                .bind("limit", IdRange.MAX_ROWS)
                .queryBoolean();
    }

    /**
     * Removes the dead index entries that every poll would otherwise scan. Autovacuum runs at most once a minute.
     * {@code sql} must be unpooled.
     */
    public static void vacuumQueueTables(SqlSession sql) {
        sql.createStatement(
                        "vacuum (skip_locked, index_cleanup on) fanout.inbox, fanout.key_change, fanout.keyed_task, fanout.outbox")
                .execute();
    }

    /** Makes every scheduled task and every delayed retry due, in their order. */
    public static void makeAllTasksDue(SqlSession sql) {
        sql.createStatement("""
                update fanout.inbox set run_at = run_at - interval '101 years', enqueued_at = now() where run_at > now();
                update fanout.outbox set due_at = now() where topic_id is null and due_at > now() and missing_handler is null
                """).execute();
    }
}
