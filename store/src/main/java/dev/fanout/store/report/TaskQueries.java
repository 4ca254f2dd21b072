package dev.fanout.store.report;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.input.CredentialMembers;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.task.TaskState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Queries tasks for the commands and the console. */
public final class TaskQueries {
    private static final String SUMMARY_COLUMNS = """
                t.id, t.run_id, step, state, attempts, error, worker, finished_at, millis,
                case when octet_length(input) <= 16384 then input
                 else to_json(split_part(left(input, 1000), '"@credentials"', 1) || '…')::text end as input
                """;

    /** Task state is not indexed, so one page scans at most this many ids. */
    private static final long MAX_SCANNED_PER_PAGE = 1_000_000;

    /** A page of tasks. {@code next} is the cursor for the next page, or null if there is none. */
    public record Page(List<TaskSummary> tasks, @Nullable Long next) {}

    /** In a list, an input larger than 16 KiB is replaced by a string that contains its prefix. */
    public record TaskSummary(
            long id,
            long runId,
            String step,
            TaskState state,
            int attempts,
            JsonNode input,
            @Nullable String error,
            @Nullable String worker,
            @Nullable Instant finishedAt,
            @Nullable Integer millis) {}

    /** Tasks of one step and state whose errors differ only in URLs, numbers and quoted values. */
    public record FailureGroup(long count, TaskSummary example) {}

    /** The stored data that {@code fanout try} needs to run a task again. */
    public record StoredTask(String job, String step, boolean isHookTask, JsonNode run, JsonNode input) {}

    private TaskQueries() {}

    public static StoredTask getStoredTask(SqlSession sql, long id) {
        return sql.createStatement("""
                select r.job, r.parent_id is not null as is_hook, t.step, t.input, %s as variable
                from fanout.run r, lateral (select * from fanout.task where run_id = r.id and id = :id limit 1) t
                """.formatted(RunRepository.RUN_VARIABLE))
                .bind("id", id)
                .queryFirst(row -> new StoredTask(
                        row.getString("job"),
                        row.getString("step"),
                        row.getBoolean("is_hook"),
                        Json.parseStored(row.getString("variable")),
                        Json.parseStored(row.getString("input"))))
                .orElseThrow(() -> new BadInputException("there is no task " + id + "; fanout tasks RUN lists them"));
    }

    /** Lists tasks with a bounded scan, so a page that is not the last can have fewer than {@code pageSize} tasks. */
    public static Page getPage(SqlSession sql, long runId, @Nullable TaskState state, long afterId, int pageSize) {
        long maxId = state == null || state.hasError()
                ? Long.MAX_VALUE
                : sql.createStatement("""
                select min(id) + :maxScanned from fanout.task
                where run_id = :runId and id > :afterId having max(id) > min(id) + :maxScanned
                """)
                        .bind("runId", runId)
                        .bind("afterId", afterId)
                        .bind("maxScanned", MAX_SCANNED_PER_PAGE)
                        .queryFirst(row -> row.getLong(1))
                        .orElse(Long.MAX_VALUE);
        List<TaskSummary> found = listTasks(sql, runId, state, afterId, maxId, pageSize + 1);
        return found.size() > pageSize
                ? new Page(found.subList(0, pageSize), found.get(pageSize - 1).id())
                : new Page(found, maxId == Long.MAX_VALUE ? null : maxId);
    }

    /** Returns the tasks of a run with ids above {@code afterId} and up to {@code maxId}, ordered by id. */
    public static List<TaskSummary> listTasks(
            SqlSession sql, long runId, @Nullable TaskState state, long afterId, long maxId, int limit) {
        RunSummary run = RunRepository.getRun(sql, runId);
        // The counters avoid a full scan for tasks that do not exist, and a partial index covers tasks with errors.
        return sql.createStatement("""
                select %s from fanout.task t
                where run_id = :runId and id > :afterId and id <= :maxId
                      and state = coalesce(:state::text::fanout.task_state, state) %s
                order by id limit :limit
                """.formatted(
                                SUMMARY_COLUMNS, state != null && state.hasError() ? "and error is not null" : ""))
                .bind("runId", runId)
                .bind("afterId", afterId)
                .bind("maxId", maxId)
                .bind("state", state == null ? null : state.getLabel())
                .bind("limit", state == null ? limit : Math.min(limit, state.countTasks(run)))
                .queryList(TaskQueries::readSummary);
    }

    /** Returns one task with its untruncated input. */
    public static TaskSummary getTask(SqlSession sql, long runId, long id) {
        return sql.createStatement("select * from fanout.task where run_id = :runId and id = :id")
                .bind("runId", runId)
                .bind("id", id)
                .queryFirst(TaskQueries::readSummary)
                .orElseThrow(() -> new NotFoundException("unknown task " + id + " in run " + runId));
    }

    /** Groups the first {@code scanLimit} tasks whose last attempt failed, and returns the largest groups. */
    public static List<FailureGroup> listFailureGroups(
            SqlSession sql, long runId, @Nullable TaskState state, long scanLimit, int limit) {
        return sql.createStatement("""
                select g.count, %s
                from (select count(*), min(id) as id
                      from (select * from fanout.task
                            where run_id = :runId and error is not null
                                  and state = coalesce(:state::text::fanout.task_state, state)
                            order by id limit :scanLimit) failed
                      group by step, state, error_code, error_fingerprint order by 1 desc, 2 limit :limit) g,
                     lateral (select * from fanout.task where run_id = :runId and id = g.id limit 1) t
                order by g.count desc, g.id
                """.formatted(SUMMARY_COLUMNS))
                .bind("runId", runId)
                .bind("state", state == null ? null : state.getLabel())
                .bind("scanLimit", scanLimit)
                .bind("limit", limit)
                .queryList(row -> new FailureGroup(row.getLong("count"), readSummary(row)));
    }

    private static TaskSummary readSummary(ResultSet row) throws SQLException {
        return new TaskSummary(
                row.getLong("id"),
                row.getLong("run_id"),
                row.getString("step"),
                TaskState.parse(row.getString("state")),
                row.getInt("attempts"),
                CredentialMembers.omitRows(Json.parseStored(row.getString("input"))),
                row.getString("error"),
                row.getString("worker"),
                SqlSession.getNullableInstant(row, "finished_at"),
                row.getObject("millis", Integer.class));
    }
}
