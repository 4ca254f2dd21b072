package dev.fanout.store.task;

import dev.fanout.store.jdbc.SqlSession;
import java.time.Duration;
import java.util.List;

/**
 * Leases of tasks that outlast their worker's ownership of their partition. A lease locks no task row, so it never
 * waits for the task's outcome.
 */
public final class TaskLeaseRepository {
    /** A lease expires after this duration unless its worker renews it. */
    public static final Duration LEASE_TTL = Duration.ofSeconds(15);

    /** A condition on {@code fanout.task t}. The condition on run_id lets the subquery use the index. */
    public static final String IS_LEASED =
            "(t.run_id, t.id, t.generation) in (select run_id, task_id, generation from fanout.task_lease where run_id is not null and expires_at > now())";

    private TaskLeaseRepository() {}

    /** Creates or renews the leases of {@code tasks}, and deletes leases that expired over a minute ago. */
    public static void leaseTasks(SqlSession sql, List<PendingTask> tasks) {
        sql.createStatement("""
                insert into fanout.task_lease (run_id, task_id, generation, expires_at)
                select distinct *, now() + :ttl::interval from unnest(:runIds::bigint[], :ids::bigint[], :generations::integer[])
                on conflict (run_id, task_id, generation) do update set expires_at = excluded.expires_at;
                delete from fanout.task_lease where run_id is not null and expires_at < now() - interval '1min'
                """)
                .bind("ttl", LEASE_TTL)
                .bind(
                        "runIds",
                        tasks.stream().mapToLong(task -> task.run().id()).toArray())
                .bind("ids", tasks.stream().mapToLong(PendingTask::id).toArray())
                .bind(
                        "generations",
                        tasks.stream().mapToInt(PendingTask::generation).toArray())
                .execute();
    }
}
