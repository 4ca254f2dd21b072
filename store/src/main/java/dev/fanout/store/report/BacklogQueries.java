package dev.fanout.store.report;

import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.outbox.OutboxRepository;
import dev.fanout.store.run.QueueRunRepository;
import dev.fanout.store.run.RunLock;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Queries a job's backlog. */
public final class BacklogQueries {
    /**
     * The pending tasks of one partition, published or not.
     *
     * @param partition for unpublished tasks, the partition to which they will be published
     * @param notDue the number of retries that are not yet due
     * @param oldestAge the time since the oldest task became due
     * @param oldestUnpublishedAge the time since the oldest unpublished task became due
     */
    public record PartitionBacklog(
            int partition, long pending, long notDue, Duration oldestAge, Duration oldestUnpublishedAge) {}

    /**
     * A job's current activity.
     *
     * @param activeRunCount excludes an open queue run that has no pending task
     * @param timeSinceChange the time since an active run was started or planned, or its counts changed
     * @param hasRecentOutcome whether an outcome was stored, or the job was resumed, within the requested window
     * @param unplannedTime how long the oldest unplanned run has waited, or zero
     * @param isPlanning whether a planner is working on a run
     * @param isRelaying whether a relay has recorded a progress sample for the job in the last 10 seconds
     * @param awaitedHandlers the handlers for which tasks wait in the outbox
     */
    public record JobActivity(
            boolean paused,
            long activeRunCount,
            Duration timeSinceChange,
            boolean hasRecentOutcome,
            Duration unplannedTime,
            boolean isPlanning,
            boolean isRelaying,
            List<String> awaitedHandlers) {}

    /**
     * The tasks of a job that are not in the outbox yet.
     *
     * @param scheduledCount the enqueued tasks that are not due
     * @param dueCount the enqueued tasks that are due, and in no run yet
     * @param keyWaitCount the tasks that wait for a slot of their key
     * @param oldestAge how long the oldest due task, changed key or fan-in has waited for a scheduler
     */
    public record Intake(long scheduledCount, long dueCount, long keyWaitCount, Duration oldestAge) {}

    private BacklogQueries() {}

    public static Intake getIntake(SqlSession sql, String job) {
        return sql.createStatement("""
                set local statement_timeout = 0;
                select (select count(*) from fanout.inbox where job = :job and run_at > now()) as scheduled_count,
                  (select count(*) from fanout.inbox where job = :job and run_at <= now()) as due_count,
                  (select coalesce(sum((select count(*) from fanout.keyed_task where run_id = r.id and not is_active)), 0)
                   from fanout.run r where job = :job and state = 'running'
                     and exists (select from fanout.keyed_task where run_id > 0)) as key_wait_count,
                  extract(epoch from now() - least(
                    (select greatest(run_at, enqueued_at) from fanout.inbox where job = :job and run_at <= now() order by run_at, id + 0 limit 1),
                    (select changed_at from fanout.key_change where job = :job order by id limit 1),
                         (select min((select changed_at from fanout.fan_in_change where run_id = r.id limit 1)) from fanout.run r
                          where job = :job and state = 'running' and cause = 'queue'))) as oldest_age
                """)
                .bind("job", job)
                .queryOne(row -> new Intake(
                        row.getLong("scheduled_count"),
                        row.getLong("due_count"),
                        row.getLong("key_wait_count"),
                        SqlSession.getDuration(row, "oldest_age")));
    }

    /**
     * This read needs one snapshot, so it cannot work in batches, and is exempt from a statement timeout. The condition
     * on topic_id is always true; it lets PostgreSQL use the two partial indexes.
     */
    public static List<PartitionBacklog> listPartitionBacklogs(SqlSession sql, String job, int partitionCount) {
        return sql.createStatement("""
                set local statement_timeout = 0;
                select t.partition, sum(t.count) as pending, sum(t.count) filter (where due_at > now()) as not_due,
                       extract(epoch from now() - min(due_at) filter (where due_at <= now())) as oldest,
                       extract(epoch from now() - min(due_at) filter (where due_at <= now() and topic_id is null))
                           as oldest_unpublished
                from fanout.outbox o,
                     lateral (select %s as partition, count(*) from fanout.task
                              where run_id = o.run_id and id = any(o.task_ids) and state = 'pending' and generation = o.generation
                              group by 1) t
                where job = :job and (topic_id is null or topic_id is not null)
                group by 1
                """.formatted(OutboxRepository.TASK_PARTITION))
                .bind("job", job)
                .bind("partitionCount", partitionCount)
                .queryList(row -> new PartitionBacklog(
                        row.getInt("partition"),
                        row.getLong("pending"),
                        row.getLong("not_due"),
                        SqlSession.getDuration(row, "oldest"),
                        SqlSession.getDuration(row, "oldest_unpublished")));
    }

    public static JobActivity getJobActivity(SqlSession sql, String job, Duration outcomeWindow) {
        return sql.createStatement("""
                select j.paused, count(r.id) as active_run_count,
                  extract(epoch from now() - max(greatest(r.started_at, r.planned_at,
                    (select max(updated_at) from fanout.run_counter where run_id = r.id)))) as since_change,
                  j.resumed_at > now() - :window::interval or exists (
                    select from fanout.run_counter c where update_period > now() - :window::interval
                      and last_outcome_at > now() - :window::interval
                      and (select job from fanout.run where id = c.run_id) = j.name) as has_recent_outcome,
                  extract(epoch from now() - min(r.started_at) filter (where r.planned_at is null and r.cause <> 'queue')) as unplanned_time,
                  bool_or(r.planned_at is null and r.cause <> 'queue' and %s) as is_planning,
                  exists (select from fanout.progress_sample where job = j.name and sampled_at > now() - interval '10s') as is_relaying,
                  array(select distinct missing_handler from fanout.outbox where job = j.name and missing_handler is not null) as awaited_handlers
                from fanout.job j left join fanout.run r on r.job = j.name and r.state = 'running'
                  and not (%s and (select sum(pending) from fanout.run_counter where run_id = r.id) = 0)
                where j.name = :job group by j.name
                """.formatted(RunLock.IS_LOCK_HOLDER_ACTIVE, QueueRunRepository.IS_OPEN))
                .bind("job", job)
                .bind("window", outcomeWindow)
                .queryOne(row -> new JobActivity(
                        row.getBoolean("paused"),
                        row.getLong("active_run_count"),
                        SqlSession.getDuration(row, "since_change"),
                        row.getBoolean("has_recent_outcome"),
                        SqlSession.getDuration(row, "unplanned_time"),
                        row.getBoolean("is_planning"),
                        row.getBoolean("is_relaying"),
                        SqlSession.getStrings(row, "awaited_handlers")));
    }

    /** A null {@code job} means all jobs. */
    public static List<String> listJobsWithActiveRuns(SqlSession sql, @Nullable String job) {
        return sql.createStatement("""
                select name from fanout.job j where name = coalesce(:job, name)
                  and exists (select from fanout.run where job = j.name and state = 'running' offset 0)
                """).bind("job", job).queryStrings();
    }

    /** Returns a description of the work that is due or running in any job, which is empty if there is none. */
    public static List<String> describeUnfinishedWork(SqlSession sql) {
        return sql.createStatement("""
                select format('%s enqueued tasks of %s are in no run yet', count(*), job) from fanout.inbox where run_at <= now() group by job
                union all
                select 'a fan-in is not counted yet' where exists (select from fanout.fan_in_change)
                union all
                select 'a change is not published yet' where exists (select from fanout.change_batch)
                union all
                select 'a cancellation is not applied yet' where exists (select from fanout.cancel_request)
                union all
                select format('run %s of %s has %s pending tasks', id, job, pending)
                  || coalesce((select '; its last error: ' || error from fanout.run_counter
                               where run_id = r.id and error is not null order by error_at desc limit 1), '')
                from fanout.runs r where state = 'running' and (pending > 0 or cause <> 'queue')
                """).queryStrings();
    }
}
