package dev.fanout.store.cluster;

import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Each worker's last reported backlog per job. This is the input to load balancing. */
public final class WorkerLoadRepository {
    /**
     * One worker's load for one job.
     *
     * @param partition a partition assigned to the worker, to which reassigned task messages can be published
     * @param backlog the number of its tasks that are running, buffered, unread in its partitions, or in transit to it
     * @param threads the number of its threads available to the job
     * @param taskSeconds its recent mean task duration; zero if it has run no task
     * @param age the time since the worker reported this load
     */
    public record WorkerLoad(
            String worker, int partition, long backlog, int threads, double taskSeconds, Duration age) {}

    private WorkerLoadRepository() {}

    /**
     * Stores {@code ownLoad} and returns all loads newer than {@code maxAge}, including {@code ownLoad}. Returns an empty list
     * while the outbox is not being relayed, because reassigned tasks would only wait in the outbox.
     *
     * @param receivedCount the number of reassigned task messages that the worker has read since its previous call
     */
    public static List<WorkerLoad> exchangeLoads(
            Transaction transaction, String job, WorkerLoad ownLoad, long receivedCount, Duration maxAge) {
        return transaction
                .createStatement("""
                set local synchronous_commit = off;
                set local lock_timeout = '200ms';
                insert into fanout.worker_load as l (job, worker, partition, backlog, threads, task_seconds, reported_at)
                values (:job, :worker, :partition, :backlog, :threads, :taskSeconds, now())
                on conflict (job, worker) do update
                set partition = excluded.partition, backlog = excluded.backlog, threads = excluded.threads,
                    task_seconds = excluded.task_seconds, reported_at = now(),
                    in_transit_count = case when l.last_reassignment_at > now() - interval '2s'
                                            then greatest(0, l.in_transit_count - :receivedCount) else 0 end;
                select *, extract(epoch from now() - reported_at) as age from fanout.worker_load
                where job = :job and reported_at > now() - :maxAge::interval
                      and not exists (select from fanout.outbox
                                      where job = :job and topic_id is null and due_at < now() - interval '1s')
                """)
                .bind("job", job)
                .bind("worker", ownLoad.worker())
                .bind("partition", ownLoad.partition())
                .bind("backlog", ownLoad.backlog())
                .bind("threads", ownLoad.threads())
                .bind("taskSeconds", ownLoad.taskSeconds())
                .bind("receivedCount", receivedCount)
                .bind("maxAge", maxAge)
                .queryList(row -> new WorkerLoad(
                        row.getString("worker"),
                        row.getInt("partition"),
                        row.getLong("backlog") + row.getLong("in_transit_count"),
                        row.getInt("threads"),
                        row.getDouble("task_seconds"),
                        SqlSession.getDuration(row, "age")));
    }

    /**
     * Records tasks in transit from {@code sourceWorker} to other workers, so that no third worker reassigns tasks to the
     * same idle capacity.
     */
    public static void recordReassignments(
            Transaction transaction, String job, String sourceWorker, Map<String, Integer> taskCountsByTarget) {
        Map<String, Integer> deltasByWorker = new TreeMap<>(taskCountsByTarget);
        deltasByWorker.put(
                sourceWorker,
                -taskCountsByTarget.values().stream()
                        .mapToInt(Integer::intValue)
                        .sum());
        transaction
                .createStatement("""
                set local synchronous_commit = off;
                set local lock_timeout = '200ms';
                select from fanout.worker_load where job = :job and worker = any(:workers) order by worker for update;
                update fanout.worker_load l
                set backlog = backlog + least(0, c.delta), in_transit_count = in_transit_count + greatest(0, c.delta),
                    last_reassignment_at = now()
                from unnest(:workers::text[], :deltas::integer[]) as c (worker, delta)
                where l.job = :job and l.worker = c.worker
                """)
                .bind("job", job)
                .bind("workers", deltasByWorker.keySet())
                .bind(
                        "deltas",
                        deltasByWorker.values().stream()
                                .mapToInt(Integer::intValue)
                                .toArray())
                .execute();
    }
}
