package dev.fanout.store.report;

import dev.fanout.api.RunSummary;
import dev.fanout.store.jdbc.SqlSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Queries per-step statistics of a run. */
public final class StepStatisticsQueries {
    /** The maximum number of tasks sampled for durations, taken from evenly spaced id ranges of the run. */
    public static final int DURATION_SAMPLE_SIZE = 20_000;

    private static final int SAMPLE_SEGMENT_COUNT = 40;

    /** One step's task counts. {@code times} is null until one of its tasks has been attempted. */
    public record StepStatistics(
            String step,
            long total,
            long pending,
            long succeeded,
            long skipped,
            long dead,
            long dismissed,
            long cancelled,
            long retries,
            @Nullable DurationStatistics times) {}

    /** Durations of the latest attempts of a step's tasks, from a sample of up to 20,000 of the run's tasks. */
    public record DurationStatistics(int medianMillis, int p95Millis, int slowestMillis) {}

    private StepStatisticsQueries() {}

    /** Returns the steps ordered by their first task id; steps with no sampled task come last. */
    public static List<StepStatistics> listStepStatistics(SqlSession sql, RunSummary run) {
        int segmentCount = run.total() > DURATION_SAMPLE_SIZE ? SAMPLE_SEGMENT_COUNT : 1;
        return sql.createStatement("""
                with span as (select min(id) as low, max(id) + 1 as high from fanout.task where run_id = :runId),
                     timed as (select step, min(id) as first_id, max(millis) as slowest,
                                      percentile_disc(0.5) within group (order by millis) as median,
                                      percentile_disc(0.95) within group (order by millis) as p95
                               from span, generate_series(0, :segmentCount - 1) segment,
                                    lateral (select id, step, millis from fanout.task
                                             where run_id = :runId and id >= low + (high - low) * segment / :segmentCount
                                                   and id < low + (high - low) * (segment + 1) / :segmentCount
                                             order by id limit :segmentSize) t
                               group by step),
                     counted as (select step, sum(total) as total, sum(pending) as pending, sum(succeeded) as succeeded,
                                        sum(skipped) as skipped, sum(dead) as dead, sum(dismissed) as dismissed,
                                        sum(cancelled) as cancelled, sum(retries) as retries
                                 from fanout.run_counter where run_id = :runId group by step having sum(total) > 0)
                select * from counted left join timed using (step) order by first_id, step
                """)
                .bind("runId", run.id())
                .bind("segmentCount", segmentCount)
                .bind("segmentSize", DURATION_SAMPLE_SIZE / segmentCount)
                .queryList(StepStatisticsQueries::readStepStatistics);
    }

    private static StepStatistics readStepStatistics(ResultSet row) throws SQLException {
        return new StepStatistics(
                row.getString("step"),
                row.getLong("total"),
                row.getLong("pending"),
                row.getLong("succeeded"),
                row.getLong("skipped"),
                row.getLong("dead"),
                row.getLong("dismissed"),
                row.getLong("cancelled"),
                row.getLong("retries"),
                row.getObject("median") == null
                        ? null
                        : new DurationStatistics(row.getInt("median"), row.getInt("p95"), row.getInt("slowest")));
    }
}
