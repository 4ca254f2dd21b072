package dev.fanout.store.report;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.error.Failure;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.run.RunRepository;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Queries runs for the commands, the console and the metrics. */
public final class RunQueries {
    /** {@code deadTasks} counts the dead tasks that have been neither retried nor dismissed. */
    public record RunHealth(boolean hasLastRunFailed, long deadTasks) {}

    private RunQueries() {}

    /** Returns the runs of {@code job}, or of all jobs if null, with ids below {@code beforeId}, newest first. */
    public static List<RunSummary> listLatestRuns(SqlSession sql, @Nullable String job, long beforeId, int limit) {
        SqlStatement statement = job == null
                ? sql.createStatement("select * from fanout.runs where id < :beforeId order by id desc limit :limit")
                : sql.createStatement(
                                "select * from fanout.runs where job = :job and id < :beforeId order by id desc limit :limit")
                        .bind("job", job);
        return statement.bind("beforeId", beforeId).bind("limit", limit).queryList(RunRepository::readSummary);
    }

    /** Returns the newest active run of {@code job}, or else its newest run that is neither a hook nor a replay. */
    public static Optional<RunSummary> findCurrentRun(SqlSession sql, String job) {
        return sql.createStatement("""
                select * from fanout.runs
                where id = coalesce((select max(id) from fanout.run where job = :job and state = 'running'),
                                    (select max(id) from fanout.run where job = :job and parent_id is null and cause <> 'replay'))
                """).bind("job", job).queryFirst(RunRepository::readSummary);
    }

    /** Returns the hook run that was started when {@code run} last finished. */
    public static Optional<RunSummary> findHookRun(SqlSession sql, RunSummary run) {
        return sql.createStatement("""
                select * from fanout.runs
                where id = (select max(id) from fanout.run
                            where job = :job and id > :runId and parent_id = :runId and started_at >= :finishedAt)
                """)
                .bind("job", run.job())
                .bind("runId", run.id())
                .bind("finishedAt", run.finishedAt())
                .queryFirst(RunRepository::readSummary);
    }

    /** Returns the {@linkplain Failure#formatHeadline headline} of the run's latest failed attempt. */
    public static Optional<String> findLatestError(SqlSession sql, long runId) {
        return sql.createStatement("""
                select error from fanout.run_counter where run_id = :runId and error is not null
                order by error_at desc limit 1
                """).bind("runId", runId).queryFirst(row -> row.getString(1));
    }

    /** Returns the run health of {@code job}, for alerts. */
    public static RunHealth getHealth(SqlSession sql, String job) {
        return sql.createStatement("""
                select coalesce((select state = 'failed' from fanout.run
                                 where job = :job and cause in ('schedule', 'manual', 'application') and state <> 'running'
                                 order by id desc limit 1), false),
                       (select coalesce(sum(dead), 0) from fanout.runs where job = :job and state <> 'succeeded')
                       + (select coalesce(sum(dead), 0) from fanout.runs
                          where id = any(array(select id from fanout.run where job = :job and has_tolerated_failures)))
                """)
                .bind("job", job)
                .queryOne(row -> new RunHealth(row.getBoolean(1), row.getLong(2)));
    }
}
