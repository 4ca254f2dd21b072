package dev.fanout.store.task;

import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.jdbc.Transaction;
import java.util.List;

/**
 * The tasks of steps that have a limit per key. A task gets an outbox entry only when it holds one of its key's slots.
 * Writers record which keys have changed, and one scheduler at a time assigns the free slots.
 */
public final class KeyedTaskRepository {
    private static final int MAX_CHANGES_PER_BATCH = 2_000;

    private KeyedTaskRepository() {}

    /** Appends {@code tasks}, which belong to one step of one run, to the queues of their {@code keys}. */
    static void addTasks(Transaction transaction, List<PendingTask> tasks, List<String> keys, int maxCount) {
        PendingTask first = tasks.get(0);
        transaction
                .createStatement("""
                with inserted as (
                  insert into fanout.keyed_task (run_id, id, generation, key, max_count, step)
                  select :runId, id, generation, encode(substr(sha256(convert_to(:scope || value, 'UTF8')), 1, 16), 'hex')::uuid, :maxCount, :step
                  from unnest(:ids::bigint[], :generations::integer[], :keys::text[]) as task (id, generation, value)
                  returning key, max_count)
                insert into fanout.key_change (job, key, max_count) select distinct :job::text, key, max_count from inserted
                """)
                .bind("job", first.run().job().name())
                .bind("runId", first.run().id())
                .bind("step", first.step())
                .bind("scope", first.run().job().name() + " " + first.step() + " ")
                .bind("maxCount", maxCount)
                .bind("ids", tasks.stream().mapToLong(PendingTask::id).toArray())
                .bind(
                        "generations",
                        tasks.stream().mapToInt(PendingTask::generation).toArray())
                .bind("keys", keys)
                .execute();
    }

    /** Frees the slots of the tasks {@code ids}, which have ended. */
    public static void releaseTasks(Transaction transaction, String job, long runId, List<Long> ids) {
        createRelease(transaction, job, "run_id = :runId and id = any(:ids)")
                .bind("runId", runId)
                .bind("ids", SqlSession.toLongArray(ids))
                .execute();
    }

    /** Frees the slots of a run whose tasks have all ended. */
    public static void releaseRun(Transaction transaction, String job, long runId) {
        IdRange.streamRanges(transaction, "fanout.keyed_task", runId)
                .forEach(range -> range.bindTo(createRelease(transaction, job, IdRange.CONDITION))
                        .execute());
    }

    private static SqlStatement createRelease(Transaction transaction, String job, String condition) {
        return transaction.createStatement("""
                with released as (delete from fanout.keyed_task where %s returning key, max_count)
                insert into fanout.key_change (job, key, max_count) select distinct :job::text, key, max_count from released
                """.formatted(condition)).bind("job", job);
    }

    /**
     * Gives the free slots of one batch of changed keys to their oldest waiting tasks, and returns the number of
     * changes. It does nothing while another scheduler does this for {@code job}.
     */
    public static long assignSlots(Transaction transaction, String job) {
        // The lock is acquired in a separate statement, so that the snapshot includes the previous holder's commit.
        boolean isLocked = transaction.createStatement("""
                set local synchronous_commit = off; set local lock_timeout = '200ms'; set local idle_in_transaction_session_timeout = '5s';
                select pg_try_advisory_xact_lock(hashtext('fanout.keys'), hashtext(:job))
                """).bind("job", job).queryBoolean();
        return !isLocked
                ? 0
                : transaction
                        .createStatement("""
                with changed as (
                    delete from fanout.key_change
                    where ctid = any(array(select ctid from fanout.key_change where job = :job order by id limit :limit))
                    returning key, max_count),
                  activated as (
                    update fanout.keyed_task set is_active = true where ctid = any(array(
                      select waiting.ctid from (select key, max(max_count) as max_count from changed group by key) k, lateral (
                        select ctid from fanout.keyed_task where key = k.key and not is_active order by position
                        limit greatest(0, k.max_count - (select count(*) from fanout.keyed_task where key = k.key and is_active))) waiting))
                    returning run_id, id, step, generation),
                  published as (
                    insert into fanout.outbox (job, run_id, step, generation, task_ids, is_urgent)
                    select :job, run_id, step, generation, array_agg(id), (select priority = 'high' from fanout.run where id = a.run_id)
                    from activated a group by run_id, step, generation)
                select count(*) from changed
                """)
                        .bind("job", job)
                        .bind("limit", MAX_CHANGES_PER_BATCH)
                        .queryLong();
    }
}
