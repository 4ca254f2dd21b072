package dev.fanout.store.cluster;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Worker heartbeats. They serve reports, health and the routing of tasks to handlers; Kafka detects worker failure. */
public final class WorkerRepository {
    /**
     * A worker's last reported state.
     *
     * @param running the number of tasks running on its threads
     * @param bufferedCount the number of task messages in its buffers, including running tasks
     * @param jobs the jobs whose consumer groups it has joined
     */
    public record Report(
            String name,
            int threads,
            int running,
            @JsonProperty("held") int bufferedCount,
            List<String> jobs,
            List<String> handlers) {}

    /** A worker's last report and its timestamp. */
    public record Heartbeat(
            @JsonUnwrapped Report report,
            @JsonProperty("seen_at") Instant heartbeatAt,
            boolean alive) {}

    public static final Duration HEARTBEAT_TIMEOUT = Duration.ofSeconds(3);

    private WorkerRepository() {}

    public static void saveHeartbeat(
            Transaction transaction, Report worker, List<WorkerJobState> jobStates, List<Restriction> restrictions) {
        transaction
                .createStatement("""
                set local synchronous_commit = off;
                insert into fanout.worker (name, threads, running, buffered, jobs, handlers, job_states, restrictions, heartbeat_at)
                values (:name, :threads, :running, :buffered, :jobs, :handlers, :jobStates::jsonb, :restrictions::jsonb, now())
                on conflict (name) do update
                set running = excluded.running, buffered = excluded.buffered, jobs = excluded.jobs, job_states = excluded.job_states,
                    restrictions = excluded.restrictions, heartbeat_at = excluded.heartbeat_at
                """)
                .bind("name", worker.name())
                .bind("threads", worker.threads())
                .bind("running", worker.running())
                .bind("buffered", worker.bufferedCount())
                .bind("jobs", worker.jobs())
                .bind("handlers", worker.handlers())
                .bind("jobStates", Json.write(Json.toTree(jobStates)))
                .bind("restrictions", Json.write(Json.toTree(restrictions)))
                .execute();
    }

    /** Deletes the worker {@code name}, and any worker with no heartbeat for a day. */
    public static void deregisterWorker(SqlSession sql, String name) {
        sql.createStatement("""
                delete from fanout.worker where name = :name or heartbeat_at < now() - interval '1 day';
                delete from fanout.worker_load where worker = :name or reported_at < now() - interval '1 day'
                """).bind("name", name).execute();
    }

    /** A worker's handlers, and its state for one job, which is null if it does not consume that job. */
    public record JobReport(
            String worker, List<String> handlers, @Nullable WorkerJobState state) {}

    /** Returns a report about {@code job} for each worker with a heartbeat newer than {@code maxAge}. */
    public static List<JobReport> listJobReports(SqlSession sql, String job, Duration maxAge) {
        return sql.createStatement("""
                select name, handlers, (select state from jsonb_array_elements(job_states) state where state ->> 'job' = :job) as state
                from fanout.worker where heartbeat_at > now() - :maxAge::interval order by name
                """)
                .bind("job", job)
                .bind("maxAge", maxAge)
                .queryList(row -> new JobReport(
                        row.getString("name"),
                        SqlSession.getStrings(row, "handlers"),
                        row.getString("state") == null
                                ? null
                                : Json.getMapper()
                                        .convertValue(Json.parseStored(row.getString("state")), WorkerJobState.class)));
    }

    /** Returns the first 20 restrictions of {@code job} that live workers report, the longest outage first. */
    public static List<Restriction> listRestrictions(SqlSession sql, String job) {
        return sql.createStatement("""
                select restriction from (
                  select distinct on (restriction ->> 'resource') restriction
                  from fanout.worker, jsonb_array_elements(restrictions) restriction
                  where heartbeat_at > now() - :timeout::interval and restriction ->> 'job' = :job
                  order by restriction ->> 'resource', heartbeat_at desc) latest
                order by restriction -> 'openSeconds' desc, restriction ->> 'resource' limit 20
                """)
                .bind("job", job)
                .bind("timeout", HEARTBEAT_TIMEOUT)
                .queryList(row -> Json.getMapper().convertValue(Json.parseStored(row.getString(1)), Restriction.class));
    }

    /** Returns the workers with a heartbeat in the last three seconds. */
    public static List<Report> listLiveWorkers(SqlSession sql) {
        return listHeartbeats(sql, HEARTBEAT_TIMEOUT).stream()
                .map(Heartbeat::report)
                .toList();
    }

    /** Returns the heartbeats newer than {@code maxAge} of workers that have not deregistered. */
    public static List<Heartbeat> listHeartbeats(SqlSession sql, Duration maxAge) {
        return sql.createStatement("""
                select *, heartbeat_at > now() - :timeout::interval as is_alive from fanout.worker
                where heartbeat_at > now() - :maxAge::interval order by is_alive desc, name
                """)
                .bind("timeout", HEARTBEAT_TIMEOUT)
                .bind("maxAge", maxAge)
                .queryList(row -> new Heartbeat(
                        new Report(
                                row.getString("name"),
                                row.getInt("threads"),
                                row.getInt("running"),
                                row.getInt("buffered"),
                                SqlSession.getStrings(row, "jobs"),
                                SqlSession.getStrings(row, "handlers")),
                        SqlSession.getInstant(row, "heartbeat_at"),
                        row.getBoolean("is_alive")));
    }
}
