package dev.fanout.store.run;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Priority;
import dev.fanout.api.RowCounts;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.job.DefinitionCache;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the runs that are being started, planned, executed or finished. {@link RunUpdates} changes them. */
public final class RunRepository {
    /** The value of {@code $run} for {@code fanout.run r}. For a hook it describes the parent run. */
    public static final String RUN_VARIABLE = "jsonb_build_object('id', r.id) || r.variable";

    /** Selects the columns for {@link #readContext}. */
    static final String SELECT_CONTEXT = """
                select r.id, retry_generation, cause, priority, definition_id, d.nonce, started_at, %s as variable
                from fanout.run r join fanout.definition d on d.id = definition_id
                """.formatted(RUN_VARIABLE);

    private static final String COVERS_WHOLE_JOB = "cause in ('schedule', 'manual') and not has_overrides";

    /** A condition for a successful run of the whole job. Only such a run can be {@code $run.previous}. */
    public static final String IS_COMPLETE_SUCCESS = "state = 'succeeded' and " + COVERS_WHOLE_JOB;

    /** {@code previous} is the scheduled time of the job's latest complete success. */
    public record RunTimes(Instant now, @Nullable Instant previous) {}

    private RunRepository() {}

    /** An unknown {@code id} throws a {@link NotFoundException} that lists the latest runs. */
    public static RunSummary getRun(SqlSession sql, long id) {
        return sql.createStatement("select * from fanout.runs where id = :id")
                .bind("id", id)
                .queryFirst(RunRepository::readSummary)
                .orElseThrow(() -> {
                    List<String> latestRuns = sql.createStatement(
                                    "select id || ' (' || job || ')' from fanout.run order by run.id desc limit 5")
                            .queryStrings();
                    return new NotFoundException("unknown run " + id
                            + (latestRuns.isEmpty()
                                    ? "; there are none yet"
                                    : "; the latest are " + String.join(", ", latestRuns)));
                });
    }

    public static Optional<RunContext> findContext(SqlSession sql, DefinitionCache definitions, long id) {
        return sql.createStatement(SELECT_CONTEXT + " where r.id = :id")
                .bind("id", id)
                .queryFirst(row -> readContext(sql, definitions, row));
    }

    static RunContext readContext(SqlSession sql, DefinitionCache definitions, ResultSet row) throws SQLException {
        JobDefinition job = definitions.getDefinition(sql, row.getLong("definition_id"), row.getInt("nonce"));
        RunCause cause = RunCause.of(row.getString("cause"));
        Variables variables = Variables.ofZone(job.zone()).withRun(Json.parseStored(row.getString("variable")));
        return new RunContext(
                row.getLong("id"),
                row.getLong("retry_generation"),
                SqlSession.getInstant(row, "started_at"),
                job,
                cause.getSteps(job),
                variables,
                cause,
                Priority.parse(row.getString("priority")));
    }

    /** Returns the active runs of {@code job}, or of all jobs if null, that are not just waiting for their tasks. */
    public static List<RunSummary> listDueRuns(SqlSession sql, @Nullable String job) {
        return filterDueRuns(sql, "fanout.runs", job);
    }

    /**
     * As {@link #listDueRuns}, but reads only runs that are unplanned or have changed in the last two seconds. A plain
     * {@code union} that was planned while the tables were small would merge whole scans of their primary keys.
     */
    public static List<RunSummary> listRecentlyDueRuns(SqlSession sql, @Nullable String job) {
        return filterDueRuns(sql, """
                (select distinct run_id from (
                   select run_id from fanout.run_counter where update_period > now() - interval '3s'
                   union all select id from fanout.run where finished_at is null and planned_at is null
                   union all select id from fanout.run where finished_at is null and planned_at > now() - interval '2s'
                   offset 0) changed) recent,
                lateral (select * from fanout.runs where id = recent.run_id offset 0) runs
                """, job);
    }

    private static List<RunSummary> filterDueRuns(SqlSession sql, String fromClause, @Nullable String job) {
        return sql.createStatement("""
                select runs.* from %s where state = 'running' and job = coalesce(:job, job)
                  and (planned_at is null or error is not null or pending = 0 or total > :maxTaskCount) order by id
                """.formatted(fromClause))
                .bind("job", job)
                .bind("maxTaskCount", RowLimit.RUN.getMaxCount())
                .queryList(RunRepository::readSummary);
    }

    public static List<RunSummary> listActiveScheduledRuns(SqlSession sql, String job) {
        return sql.createStatement(
                        "select * from fanout.runs where job = :job and state = 'running' and cause = 'schedule' order by id")
                .bind("job", job)
                .queryList(RunRepository::readSummary);
    }

    /** Returns the id of an active manual run with the same definition and the same data files. */
    public static Optional<Long> findActiveManualRun(SqlSession sql, String job, long definitionId, String digest) {
        return sql.createStatement("""
                select id from fanout.run
                where job = :job and state = 'running' and cause = 'manual' and failure_reason is null
                      and definition_id = :definitionId and digest = :digest
                order by id desc
                """)
                .bind("job", job)
                .bind("definitionId", definitionId)
                .bind("digest", digest)
                .queryFirst(row -> row.getLong(1));
    }

    public static RunTimes getRunTimes(SqlSession sql, String job) {
        return sql.createStatement("""
                select date_trunc('second', clock_timestamp()) as now, max(scheduled_for) as previous
                from fanout.run where job = :job and %s
                """.formatted(IS_COMPLETE_SUCCESS))
                .bind("job", job)
                .queryOne(row -> new RunTimes(
                        SqlSession.getInstant(row, "now"), SqlSession.getNullableInstant(row, "previous")));
    }

    /** Returns the time of the latest complete success of {@code job} before {@code time}. */
    public static Optional<Instant> findPreviousTime(SqlSession sql, String job, Instant time) {
        return sql.createStatement("""
                select scheduled_for from fanout.run where job = :job and %s and scheduled_for < :time order by scheduled_for desc limit 1
                """.formatted(IS_COMPLETE_SUCCESS))
                .bind("job", job)
                .bind("time", time)
                .queryFirst(row -> SqlSession.getInstant(row, "scheduled_for"));
    }

    /** Returns true if the run {@code id} is scheduled or manual, and has no overrides. */
    public static boolean coversWholeJob(SqlSession sql, long id) {
        return sql.createStatement("select " + COVERS_WHOLE_JOB + " from fanout.run where id = :id")
                .bind("id", id)
                .queryBoolean();
    }

    public static List<String> listStepsWithSkippedTasks(SqlSession sql, long id) {
        return sql.createStatement(
                        "select step from fanout.run_counter where run_id = :id group by step having sum(skipped) > 0")
                .bind("id", id)
                .queryStrings();
    }

    public static List<String> listStepsWithEmptySource(SqlSession sql, long id) {
        return sql.createStatement(
                        "select distinct step from fanout.run_counter where run_id = :id and has_empty_source")
                .bind("id", id)
                .queryStrings();
    }

    /** Returns true if {@code job} has a complete success that follows the run {@code id} at {@code time}. */
    public static boolean hasLaterSuccess(SqlSession sql, String job, String time, long id) {
        return sql.createStatement("""
                select exists (select from fanout.run
                               where job = :job and %s and (scheduled_for, id) > (:time::timestamptz, :id))
                """.formatted(IS_COMPLETE_SUCCESS))
                .bind("job", job)
                .bind("time", time)
                .bind("id", id)
                .queryBoolean();
    }

    /**
     * Returns the oldest run that finished over {@code retention} ago, has no dead task and is not
     * {@code $run.previous}.
     */
    public static Optional<Long> findExpiredRun(SqlSession sql, String job, Duration retention) {
        return sql.createStatement("""
                select id from fanout.runs
                where job = :job and finished_at < now() - :retention::interval and dead = 0
                      and id is distinct from (select id from fanout.run where job = :job and %s
                                               order by scheduled_for desc, id desc limit 1)
                order by id limit 1
                """.formatted(IS_COMPLETE_SUCCESS))
                .bind("job", job)
                .bind("retention", retention)
                .queryFirst(row -> row.getLong(1));
    }

    /** Reads a row of the view {@code fanout.runs}. */
    public static RunSummary readSummary(ResultSet row) throws SQLException {
        return new RunSummary(
                row.getLong("id"),
                row.getString("job"),
                row.getString("state"),
                row.getString("cause"),
                SqlSession.getInstant(row, "scheduled_for"),
                SqlSession.getInstant(row, "started_at"),
                SqlSession.getNullableInstant(row, "planned_at"),
                SqlSession.getNullableInstant(row, "finished_at"),
                row.getLong("total"),
                row.getLong("pending"),
                row.getLong("succeeded"),
                row.getLong("skipped"),
                row.getLong("dead"),
                row.getLong("dismissed"),
                row.getLong("cancelled"),
                row.getLong("retries"),
                row.getString("error"),
                row.getLong("truncated"),
                row.getObject("parent_id", Long.class),
                row.getLong("retry_wait_millis"),
                readTables(row.getString("tables")));
    }

    private static Map<String, RowCounts> readTables(String json) {
        Map<String, RowCounts> tables = new TreeMap<>();
        for (Map.Entry<String, JsonNode> table : Json.parseStored(json).properties()) {
            JsonNode counts = table.getValue();
            tables.put(
                    table.getKey(),
                    new RowCounts(
                            counts.path("inserted").asLong(),
                            counts.path("updated").asLong(),
                            counts.path("unchanged").asLong(),
                            counts.path("removed").asLong(),
                            counts.path("removal_skipped").textValue()));
        }
        return Collections.unmodifiableMap(tables);
    }
}
