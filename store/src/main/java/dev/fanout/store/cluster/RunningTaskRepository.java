package dev.fanout.store.cluster;

import dev.fanout.api.TaskDetails;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.SqlSession;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The tasks that live workers have been running for a few seconds. */
public final class RunningTaskRepository {
    /** {@code progress} is null until the handler reports it. */
    public record RunningTask(
            long id, long runId, String step, String worker, int millis, TaskDetails.@Nullable Progress progress) {}

    private RunningTaskRepository() {}

    public static void saveRunningTasks(SqlSession sql, String worker, List<RunningTask> tasks) {
        sql.createStatement(
                        "set local synchronous_commit = off; update fanout.worker set running_tasks = :tasks::jsonb where name = :worker")
                .bind("worker", worker)
                .bind("tasks", Json.write(Json.toTree(tasks)))
                .execute();
    }

    /** Returns the running tasks of a run, the longest first. */
    public static List<RunningTask> listRunningTasks(SqlSession sql, long runId) {
        return sql.createStatement("""
                select t.*, t."runId" as run_id, progress -> 'done' as done, progress -> 'total' as total
                from fanout.worker w,
                  jsonb_to_recordset(running_tasks) as t (id bigint, "runId" bigint, step text, worker text, millis integer, progress jsonb)
                where heartbeat_at > now() - :timeout::interval and t."runId" = :runId order by millis desc
                """)
                .bind("runId", runId)
                .bind("timeout", WorkerRepository.HEARTBEAT_TIMEOUT)
                .queryList(row -> new RunningTask(
                        row.getLong("id"),
                        row.getLong("run_id"),
                        row.getString("step"),
                        row.getString("worker"),
                        row.getInt("millis"),
                        row.getString("done") == null
                                ? null
                                : new TaskDetails.Progress(row.getLong("done"), row.getLong("total"))));
    }
}
