package dev.fanout.store.outbox;

import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.task.TaskLeaseRepository;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The only path by which task messages reach Kafka. An entry is written in the same transaction as its tasks, and is
 * retained until the consumer group has committed past its messages. If one of its tasks is still pending then, Kafka
 * lost the message, and it is published again.
 */
public final class OutboxRepository {
    /**
     * The partition of the task {@code id} in the entry {@code o}. Ids are consecutive, so they are distributed evenly,
     * and a republished message gets the same partition. Only load balancing sets an entry's partition.
     */
    public static final String TASK_PARTITION =
            "(coalesce(o.partition, id) % coalesce(cardinality(o.end_offsets), :partitionCount))::integer";

    /** Task messages of one generation for tasks of one step. {@code partitions} has one element for each task. */
    public record Entry(
            long id,
            long run,
            String step,
            int generation,
            List<Long> taskIds,
            List<Integer> partitions,
            boolean isUrgent) {}

    /** A published entry. */
    public record PublishedEntry(long id, String topicId, List<Long> endOffsets) {}

    private OutboxRepository() {}

    /** Returns the jobs that have entries due for publication. A null {@code job} means all jobs. */
    public static List<String> listJobsWithDueEntries(SqlSession sql, @Nullable String job) {
        return sql.createStatement("""
                select name from fanout.job j
                where name = coalesce(:job, name)
                      and exists (select from fanout.outbox where job = j.name and topic_id is null and due_at <= now() offset 0)
                """).bind("job", job).queryStrings();
    }

    /**
     * Locks and returns a batch of due entries that no other relay has locked, ordered by id. Urgent entries are
     * selected first, and the last selected one may exceed {@code maxTaskCount}.
     */
    public static List<Entry> lockDueEntries(
            Transaction transaction, String job, int partitionCount, int maxTaskCount) {
        return transaction
                .createStatement("""
                with urgent as (select id, due_at, cardinality(task_ids) as size, is_urgent from fanout.outbox
                                where job = :job and topic_id is null and is_urgent and due_at <= now()
                                order by due_at limit 500 for update skip locked),
                     oldest as (select id, due_at, cardinality(task_ids) as size, is_urgent from fanout.outbox
                                where job = :job and topic_id is null and due_at <= now()
                                order by due_at limit 500 for update skip locked),
                     sized as (select id, sum(size) over (order by is_urgent desc, due_at, id) - size as preceding_size
                               from (table urgent union table oldest) due)
                select id, run_id, step, generation, task_ids, array(select %s from unnest(task_ids) id) as partitions, is_urgent
                from fanout.outbox o where id = any(array(select id from sized where preceding_size < :maxTaskCount))
                order by id
                """.formatted(TASK_PARTITION))
                .bind("job", job)
                .bind("partitionCount", partitionCount)
                .bind("maxTaskCount", maxTaskCount)
                .queryList(row -> new Entry(
                        row.getLong("id"),
                        row.getLong("run_id"),
                        row.getString("step"),
                        row.getInt("generation"),
                        SqlSession.getLongs(row, "task_ids"),
                        List.of((Integer[]) row.getArray("partitions").getArray()),
                        row.getBoolean("is_urgent")));
    }

    /**
     * Marks {@code entries}, which are ordered by id, as published, and commits in the same round trip, so that a
     * paused relay never holds the lock that orders urgent positions. If the commit is lost, they are only published
     * twice.
     *
     * @param endOffsets for each entry, by partition, the offset after its last message, or 0 if it has none there
     */
    public static void markPublished(
            Transaction transaction, String job, List<Entry> entries, String topicId, List<long[]> endOffsets) {
        transaction
                .createStatement("""
                set local synchronous_commit = off; set local plan_cache_mode = force_generic_plan;
                        select pg_advisory_xact_lock(hashtext('fanout.urgent'), hashtext(:job)) where :hasUrgentEntry;
                update fanout.outbox
                set topic_id = :topicId, end_offsets = ((:endOffsets::text[])[width_bucket(id, published.ids)])::bigint[],
                    urgent_position = case when is_urgent then nextval('fanout.urgent_position') end
                from (select :ids::bigint[] as ids) published where id = any(published.ids);
                commit
                """)
                .bind("job", job)
                .bind("hasUrgentEntry", entries.stream().anyMatch(Entry::isUrgent))
                .bind("topicId", topicId)
                .bind(
                        "endOffsets",
                        endOffsets.stream()
                                .map(offsets -> Arrays.toString(offsets)
                                        .replace('[', '{')
                                        .replace(']', '}'))
                                .toList())
                .bind("ids", entries.stream().mapToLong(Entry::id).toArray())
                .execute();
    }

    /** Returns up to {@code limit} published entries of {@code job} after {@code afterId}, ordered by id. */
    public static List<PublishedEntry> listPublishedEntries(SqlSession sql, String job, long afterId, int limit) {
        return sql.createStatement("""
                select id, topic_id, end_offsets from fanout.outbox
                where job = :job and topic_id is not null and id > :afterId order by id limit :limit
                """)
                .bind("job", job)
                .bind("afterId", afterId)
                .bind("limit", limit)
                .queryList(row -> new PublishedEntry(
                        row.getLong("id"), row.getString("topic_id"), SqlSession.getLongs(row, "end_offsets")));
    }

    /**
     * Deletes the entries {@code ids}, whose messages will not be consumed again. Enqueues their still pending tasks
     * again, and returns the number of those tasks. An entry is kept for its leased tasks, in case their leases expire.
     */
    public static long reconcileEntries(SqlSession sql, List<Long> ids) {
        return sql.createStatement("""
                with entry as materialized (
                    select o.id, job, run_id, step, generation, partition, is_urgent, pending.*
                    from (select * from fanout.outbox where id = any(:ids) for update skip locked) o, lateral (
                      select array_agg(id) filter (where not is_leased) as lost_ids, array_agg(id) filter (where is_leased) as leased_ids
                      from (select id, %s as is_leased from fanout.task t
                            where run_id = o.run_id and id = any(o.task_ids) and state = 'pending' and generation = o.generation) task) pending),
                  deleted as (delete from fanout.outbox where id = any(array(select id from entry where leased_ids is null))),
                  kept as (update fanout.outbox o set task_ids = (select leased_ids from entry where id = o.id)
                           where id = any(array(select id from entry where leased_ids is not null))),
                  requeued as (insert into fanout.outbox (job, run_id, step, generation, task_ids, partition, is_urgent)
                               select job, run_id, step, generation, lost_ids, partition, is_urgent from entry where lost_ids is not null)
                select coalesce(sum(cardinality(lost_ids)), 0) from entry
                """.formatted(TaskLeaseRepository.IS_LEASED))
                .bind("ids", SqlSession.toLongArray(ids))
                .queryLong();
    }

    /**
     * Skips entries that a relay has locked; they are reconciled later. The condition on topic_id enables the partial
     * indexes.
     */
    public static void deleteRunEntries(Transaction transaction, String job, long runId) {
        transaction.createStatement("""
                delete from fanout.outbox
                where id = any(array(select id from fanout.outbox
                                     where job = :job and run_id = :runId and (topic_id is null or topic_id is not null)
                                     for update skip locked))
                """).bind("job", job).bind("runId", runId).execute();
    }

    /**
     * Makes the entries due whose handler a live worker of {@code job} has. Each goes to a random partition, because
     * the previous owner may still lack the handler.
     */
    public static void releaseEntriesWithAvailableHandler(SqlSession sql, String job) {
        sql.createStatement("""
                update fanout.outbox set missing_handler = null, due_at = now(), partition = (random() * 1000000)::integer
                where id = any(array(select id from fanout.outbox where job = :job and missing_handler = any(array(
                  select unnest(handlers) from fanout.worker where :job = any(jobs) and heartbeat_at > now() - :timeout::interval))
                  for update skip locked))
                """)
                .bind("job", job)
                .bind("timeout", WorkerRepository.HEARTBEAT_TIMEOUT)
                .execute();
    }

    /**
     * Moves the tasks of a locked entry beyond the first {@code taskCount} to a new entry, and returns the shortened
     * entry.
     */
    public static Entry splitEntry(Transaction transaction, Entry entry, int taskCount) {
        transaction
                .createStatement("""
                insert into fanout.outbox (job, run_id, step, generation, task_ids, due_at, partition, is_urgent)
                select job, run_id, step, generation, :movedIds, due_at, partition, is_urgent from fanout.outbox where id = :id;
                update fanout.outbox set task_ids = :keptIds where id = :id
                """)
                .bind("id", entry.id())
                .bind("keptIds", SqlSession.toLongArray(entry.taskIds().subList(0, taskCount)))
                .bind(
                        "movedIds",
                        SqlSession.toLongArray(entry.taskIds()
                                .subList(taskCount, entry.taskIds().size())))
                .execute();
        return new Entry(
                entry.id(),
                entry.run(),
                entry.step(),
                entry.generation(),
                entry.taskIds().subList(0, taskCount),
                entry.partitions().subList(0, taskCount),
                entry.isUrgent());
    }
}
