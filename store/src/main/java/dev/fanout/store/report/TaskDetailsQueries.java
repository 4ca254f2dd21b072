package dev.fanout.store.report;

import dev.fanout.api.Priority;
import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.input.CredentialMembers;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.cluster.RunningTaskRepository;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.task.FailedAttemptRepository;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Finds single tasks, in the inbox or in a run. */
public final class TaskDetailsQueries {
    /** Selects from {@code fanout.inbox i}, with the columns of {@link #readTask}. */
    private static final String SELECT_INBOX_TASKS = """
                select i.id, job, null::bigint as run_id, null as step, key, priority, 0 as attempts,
                  case when is_cancelled then 'cancelled' when run_at > now() then 'scheduled' else 'pending' end as state,
                  case when run_at > now() then run_at end as run_at, '{"' || d.queue_step || '":' || payload || '}' as input,
                  null as error, null as worker, null::timestamptz as finished_at, null::integer as millis
                from fanout.inbox i join fanout.job j on j.name = i.job, lateral %s d
                """.formatted(InboxRepository.QUEUE_DEFINITION);

    private TaskDetailsQueries() {}

    /**
     * Returns a task without its failed attempts, and never as running. Tasks are indexed by run, so it searches the
     * newest runs first.
     */
    public static Optional<TaskDetails> findStoredTask(SqlSession sql, long id) {
        return sql.createStatement(SELECT_INBOX_TASKS + """
                where i.id = :id
                union all
                select t.id, job, run_id, step, key, priority, attempts, t.state::text, null, input, error, worker, t.finished_at, millis
                from (select id, job, priority from fanout.run order by id desc) r,
                  lateral (select * from fanout.task where run_id = r.id and id = :id offset 0) t
                limit 1
                """).bind("id", id).queryFirst(TaskDetailsQueries::readTask);
    }

    /** An unknown {@code id} throws a {@link NotFoundException}. */
    public static TaskDetails getStoredTask(SqlSession sql, long id) {
        return findStoredTask(sql, id).orElseThrow(() -> new NotFoundException("unknown task " + id));
    }

    /**
     * Returns a task with its failed attempts and its progress. An unknown {@code id} throws a
     * {@link NotFoundException}.
     */
    public static TaskDetails getTask(SqlSession sql, long id) {
        TaskDetails task = getStoredTask(sql, id);
        Long runId = task.runId();
        if (runId == null) {
            return task;
        }
        RunningTaskRepository.RunningTask running = !task.canBeCancelled()
                ? null
                : RunningTaskRepository.listRunningTasks(sql, runId).stream()
                        .filter(other -> other.id() == id)
                        .findFirst()
                        .orElse(null);
        return new TaskDetails(
                id,
                task.job(),
                runId,
                task.step(),
                running == null ? task.state() : "running",
                task.key(),
                task.priority(),
                null,
                task.attempts(),
                task.input(),
                task.error(),
                running == null ? task.worker() : running.worker(),
                task.finishedAt(),
                running == null ? task.millis() : Integer.valueOf(running.millis()),
                running == null ? null : running.progress(),
                FailedAttemptRepository.listAttempts(sql, runId, id));
    }

    public static Optional<Long> findTaskId(SqlSession sql, String job, String key) {
        return sql.createStatement("select task_id from fanout.task_key where job = :job and key = :key")
                .bind("job", job)
                .bind("key", Strings.sanitizeForPostgres(key))
                .queryFirst(row -> row.getLong(1));
    }

    /** Returns the scheduled tasks of {@code job} that are due next. */
    public static List<TaskDetails> listScheduledTasks(SqlSession sql, String job, int limit) {
        return sql.createStatement(SELECT_INBOX_TASKS
                        + "where job = :job and run_at > now() order by i.run_at, i.id + 0 limit :limit")
                .bind("job", job)
                .bind("limit", limit)
                .queryList(TaskDetailsQueries::readTask);
    }

    private static TaskDetails readTask(ResultSet row) throws SQLException {
        return new TaskDetails(
                row.getLong("id"),
                row.getString("job"),
                row.getObject("run_id", Long.class),
                row.getString("step"),
                row.getString("state"),
                row.getString("key"),
                Priority.parse(row.getString("priority")),
                SqlSession.getNullableInstant(row, "run_at"),
                row.getInt("attempts"),
                CredentialMembers.omitRows(Json.parseStored(row.getString("input"))),
                row.getString("error"),
                row.getString("worker"),
                SqlSession.getNullableInstant(row, "finished_at"),
                row.getObject("millis", Integer.class),
                null,
                List.of());
    }
}
