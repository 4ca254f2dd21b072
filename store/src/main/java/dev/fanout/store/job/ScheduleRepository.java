package dev.fanout.store.job;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** The schedules of jobs, and their last fire times. */
public final class ScheduleRepository {
    /** A source's last valid definition, and its job's last fire time. */
    public record ScheduledJob(JobSource source, JobDefinition job, Instant lastFireTime) {}

    /** A job's schedule state at the database time {@code now}. */
    public record ScheduleState(Instant lastFireTime, Instant now, boolean isPaused) {}

    private record ScheduleRow(JobSource source, long definitionId, int nonce, Instant lastFireTime) {}

    private ScheduleRepository() {}

    /** Sets the last fire time to now if the schedule changes, so that the job waits for its next fire time. */
    public static void setSchedule(SqlSession sql, JobDefinition job) {
        sql.createStatement("""
                update fanout.job
                set schedule = :schedule, last_fire_time = case when :schedule::text is not null then now() end
                where name = :job and schedule is distinct from :schedule::text
                """)
                .bind("job", job.name())
                .bind("schedule", Objects.toString(job.schedule(), null))
                .execute();
    }

    /** Clears the schedules of the jobs that no scheduler has loaded. */
    public static void clearOrphanedSchedules(SqlSession sql) {
        sql.createStatement("""
                update fanout.job j set schedule = null, last_fire_time = null
                where schedule is not null
                      and not exists (select from fanout.job_source s join fanout.definition d on d.id = s.definition_id
                                      where d.job = j.name)
                """).execute();
    }

    public static List<ScheduledJob> listScheduledJobs(
            SqlSession sql, DefinitionCache definitions, Predicate<JobSource> sourceFilter) {
        return sql
                .createStatement("""
                select s.kind, s.name, s.definition_id, d.nonce, j.last_fire_time
                from fanout.job_source s join fanout.definition d on d.id = s.definition_id join fanout.job j on j.name = d.job
                where j.schedule is not null
                """)
                .queryList(row -> new ScheduleRow(
                        JobSourceRepository.readSource(row),
                        row.getLong("definition_id"),
                        row.getInt("nonce"),
                        SqlSession.getInstant(row, "last_fire_time")))
                .stream()
                .filter(row -> sourceFilter.test(row.source()))
                .map(row -> new ScheduledJob(
                        row.source(),
                        definitions.getDefinition(sql, row.definitionId(), row.nonce()),
                        row.lastFireTime()))
                .filter(scheduled -> scheduled.job().schedule() != null)
                .toList();
    }

    /** Locks the row of {@code job}. Returns empty if another scheduler has locked it, or its schedule has changed. */
    public static Optional<ScheduleState> tryLockSchedule(Transaction transaction, JobDefinition job) {
        return transaction
                .createStatement("""
                select last_fire_time, now(), paused from fanout.job
                where name = :job and schedule = :schedule for no key update skip locked
                """)
                .bind("job", job.name())
                .bind("schedule", String.valueOf(job.schedule()))
                .queryFirst(row -> new ScheduleState(
                        SqlSession.getInstant(row, "last_fire_time"),
                        SqlSession.getInstant(row, "now"),
                        row.getBoolean("paused")));
    }

    public static void recordTrigger(SqlSession sql, String job, Instant fireTime, boolean wasSkipped) {
        sql.createStatement("""
                update fanout.job set last_fire_time = :fireTime, skipped_trigger_count = skipped_trigger_count + :skippedCount
                where name = :job
                """)
                .bind("job", job)
                .bind("fireTime", fireTime)
                .bind("skippedCount", wasSkipped ? 1 : 0)
                .execute();
    }
}
