package dev.fanout.store.report;

import dev.fanout.store.jdbc.SqlSession;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Progress samples from each job's last hour of activity, for rates and charts. */
public final class ProgressSampleRepository {
    /**
     * A job's progress at an earlier time.
     *
     * @param finishedSince the number of tasks that have finished since the sample
     * @param offsets the committed offset of each partition
     */
    public record Sample(Duration age, long pending, long finishedSince, List<Long> offsets) {
        /** Zero for a partition that did not exist yet. */
        public long getOffset(int partition) {
            return partition < offsets.size() ? offsets.get(partition) : 0;
        }
    }

    /** A point in a job's history. {@code rate} is in tasks per second since the previous point. */
    public record Point(Instant at, long lag, double rate) {}

    private static final String FINISHED_TASK_COUNT = "sum(total - pending - cancelled)";

    private ProgressSampleRepository() {}

    /**
     * Records a sample unless one is under 1.5 seconds old, and deletes samples older than an hour. If no counter has
     * changed, the counts are copied from the previous sample.
     */
    public static void recordSample(SqlSession sql, String job, List<Long> offsets, long lag) {
        sql.createStatement("""
                with latest as (select * from fanout.progress_sample where job = :job and sampled_at > now() - interval '10s'
                                order by sampled_at desc limit 1),
                  unchanged as (select * from latest where not exists (
                    select from fanout.run_counter c where update_period > latest.sampled_at - interval '3s'
                      and (select job from fanout.run where id = c.run_id) = :job))
                insert into fanout.progress_sample (job, sampled_at, pending, active_run_ids, finished, max_run_id, lag, offsets)
                select :job, now(), *, :lag, :offsets from (
                  select pending, active_run_ids, finished, max_run_id from unchanged
                  union all
                  select sum(pending), array_agg(id), %s, (select max(id) from fanout.run) from fanout.runs
                  where job = :job and state = 'running' and (planned_at is not null or cause = 'queue')
                    and not exists (select from unchanged)
                  group by job) counts
                where not exists (select from latest where sampled_at > now() - interval '1.5s')
                on conflict do nothing;
                delete from fanout.progress_sample where job = :job and sampled_at < now() - interval '1h'
                """.formatted(FINISHED_TASK_COUNT))
                .bind("job", job)
                .bind("lag", lag)
                .bind("offsets", SqlSession.toLongArray(offsets))
                .execute();
    }

    /**
     * Returns the oldest sample within {@code window} that includes a run that is still active. A paused job has none,
     * and samples from before a resume do not count.
     */
    public static Optional<Sample> findOldestSample(SqlSession sql, String job, Duration window) {
        return sql.createStatement("""
                select extract(epoch from now() - sampled_at) as age, pending, offsets,
                       (select %s from fanout.runs
                        where id = any(s.active_run_ids || array(select id from fanout.run where job = s.job and id > s.max_run_id))
                       ) - finished as finished_since
                from (select * from fanout.progress_sample
                      where job = :job and sampled_at > greatest(now() - :window::interval,
                            (select case when paused then 'infinity' else resumed_at end from fanout.job where name = :job))
                            and active_run_ids && array(select id from fanout.run where job = :job and state = 'running')
                      order by sampled_at limit 1) s
                """.formatted(FINISHED_TASK_COUNT))
                .bind("job", job)
                .bind("window", window)
                .queryFirst(row -> new Sample(
                        SqlSession.getDuration(row, "age"),
                        row.getLong("pending"),
                        row.getLong("finished_since"),
                        SqlSession.getLongs(row, "offsets")));
    }

    /**
     * Returns the job's last hour of activity, downsampled to {@code maxPointCount} points. If the job is idle, a final
     * point of zeros follows.
     */
    public static List<Point> listHistory(SqlSession sql, String job, int maxPointCount) {
        return sql.createStatement("""
                with rated as (select sampled_at, lag, ntile(:maxPointCount) over by_time as point,
                                      case when active_run_ids = lag(active_run_ids) over by_time
                                           then greatest(0, finished - lag(finished) over by_time)
                                                / extract(epoch from sampled_at - lag(sampled_at) over by_time) end as rate
                               from fanout.progress_sample where job = :job window by_time as (order by sampled_at))
                select max(sampled_at) as sampled_at, max(lag) as lag, coalesce(avg(rate), lead(avg(rate)) over (order by point)) as rate
                from rated group by point
                union all
                select max(sampled_at) + interval '1s', 0, 0 from rated
                having count(*) > 0 and not exists (select from fanout.run where job = :job and state = 'running')
                order by sampled_at
                """)
                .bind("job", job)
                .bind("maxPointCount", maxPointCount)
                .queryList(row ->
                        new Point(SqlSession.getInstant(row, "sampled_at"), row.getLong("lag"), row.getDouble("rate")));
    }
}
