package dev.fanout.store.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.fanout.dsl.time.CronSchedule;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.job.JobSourceRepository;
import dev.fanout.store.run.RunRepository;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Queries the list of jobs. */
public final class JobSummaryQueries {
    /**
     * A job, or a file that has never loaded, as {@code fanout jobs} shows it.
     *
     * @param name null for a file that has never loaded
     * @param nextFireTime the next fire time; null unless the job has a schedule and a running scheduler has loaded it
     */
    public record JobSummary(
            @Nullable String name,
            boolean paused,
            @Nullable String schedule,
            @JsonProperty("next_tick") @Nullable Instant nextFireTime,
            @Nullable Instant lastSuccess,
            @JsonProperty("skipped_ticks") long skippedTriggerCount,
            @Nullable String file,
            @Nullable String error,
            boolean fileRemoved) {
        /** Returns true if the job has a schedule that no running scheduler fires. */
        public boolean lacksScheduler() {
            return schedule != null && nextFireTime == null;
        }
    }

    private JobSummaryQueries() {}

    public static List<JobSummary> listSummaries(SqlSession sql) {
        return sql.createStatement("""
                with source as (select case when s.kind = 'file' then s.name end as path, s.error, d.job,
                                       %s as is_live
                                from fanout.job_source s left join fanout.definition d on d.id = s.definition_id)
                select j.name, j.paused, j.schedule, j.skipped_trigger_count, coalesce(s.path, j.source_path) as path, s.error, now(),
                       (select finished_at from fanout.run where job = j.name and %s
                        order by scheduled_for desc, id desc limit 1) as last_success,
                               exists (select from source where job = j.name and is_live) as has_scheduler,
                               j.is_file_removed and s.job is null as is_file_removed
                from fanout.job j
                left join lateral (select * from source where job = j.name order by error nulls last limit 1) s on true
                union all
                select null, false, null, 0, path, error, now(), null, false, false from source where job is null
                order by name, path
                """.formatted(JobSourceRepository.IS_LIVE, RunRepository.IS_COMPLETE_SUCCESS))
                .queryList(JobSummaryQueries::readSummary);
    }

    private static JobSummary readSummary(ResultSet row) throws SQLException {
        String schedule = row.getString("schedule");
        return new JobSummary(
                row.getString("name"),
                row.getBoolean("paused"),
                schedule,
                schedule == null || !row.getBoolean("has_scheduler")
                        ? null
                        : CronSchedule.fromString(schedule).getNextFireTime(SqlSession.getInstant(row, "now")),
                SqlSession.getNullableInstant(row, "last_success"),
                row.getLong("skipped_trigger_count"),
                row.getString("path"),
                row.getString("error"),
                row.getBoolean("is_file_removed"));
    }
}
