package dev.fanout.store.run;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BackfillSummary;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.io.OutputStream;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A job's latest backfill: its settings, its fire times with their runs, and its data files. */
public final class BackfillRepository {
    /** {@code from} and {@code to} are inclusive. */
    public record Backfill(
            String job,
            long definitionId,
            Instant from,
            Instant to,
            JsonNode params,
            int maxActiveRuns,
            boolean isCancelled) {}

    /** A fire time, and the one before it. */
    public record Window(Instant time, @Nullable Instant previous) {}

    private BackfillRepository() {}

    public static Optional<Backfill> findBackfill(SqlSession sql, String job) {
        return queryBackfill(sql, job, "");
    }

    public static Optional<Backfill> lockBackfill(Transaction transaction, String job) {
        return queryBackfill(transaction, job, " for update");
    }

    private static Optional<Backfill> queryBackfill(SqlSession sql, String job, String lockClause) {
        return sql.createStatement("select * from fanout.backfill where job = :job" + lockClause)
                .bind("job", job)
                .queryFirst(row -> new Backfill(
                        job,
                        row.getLong("definition_id"),
                        SqlSession.getInstant(row, "from_time"),
                        SqlSession.getInstant(row, "to_time"),
                        Json.parseStored(row.getString("params")),
                        row.getInt("max_active_runs"),
                        row.getBoolean("is_cancelled")));
    }

    /** Returns those of {@code times} for which a run with {@code params} has succeeded or is active. */
    public static Set<Instant> filterCoveredTimes(
            SqlSession sql, String job, List<Instant> times, JsonNode params, boolean areDefaults) {
        return new HashSet<>(sql.createStatement("""
                select scheduled_for from fanout.run
                where job = :job and scheduled_for = any(:times::text[]::timestamptz[]) and state in ('succeeded', 'running')
                  and cause in ('schedule', 'manual', 'backfill') and coalesce(variable -> 'params' = :params::jsonb, :areDefaults)
                """)
                .bind("job", job)
                .bind("times", times.stream().map(Instant::toString).toList())
                .bind("params", Json.write(params))
                .bind("areDefaults", areDefaults)
                .queryList(row -> SqlSession.getInstant(row, "scheduled_for")));
    }

    public static void replaceBackfill(Transaction transaction, Backfill backfill, List<Window> fireTimes) {
        transaction
                .createStatement("""
                delete from fanout.backfill where job = :job;
                insert into fanout.backfill (job, definition_id, from_time, to_time, params, max_active_runs)
                values (:job, :definitionId, :from, :to, :params::jsonb, :maxActiveRuns);
                insert into fanout.backfill_time (job, fire_time, previous_time)
                select :job, * from unnest(:times::text[]::timestamptz[], :previousTimes::text[]::timestamptz[])
                """)
                .bind("job", backfill.job())
                .bind("definitionId", backfill.definitionId())
                .bind("from", backfill.from())
                .bind("to", backfill.to())
                .bind("params", Json.write(backfill.params()))
                .bind("maxActiveRuns", backfill.maxActiveRuns())
                .bind(
                        "times",
                        fireTimes.stream()
                                .map(fireTime -> fireTime.time().toString())
                                .toList())
                .bind(
                        "previousTimes",
                        fireTimes.stream()
                                .map(fireTime -> Objects.toString(fireTime.previous(), null))
                                .toList())
                .execute();
    }

    /** Returns the next fire times without a run, as many as {@code backfill} may start now. */
    public static List<Window> listStartableTimes(Transaction transaction, Backfill backfill) {
        return transaction
                .createStatement("""
                select fire_time, previous_time from fanout.backfill_time where job = :job and run_id is null order by fire_time
                limit greatest(0, :maxActiveRuns - (select count(*) from fanout.run where job = :job and state = 'running' and cause = 'backfill'))
                """)
                .bind("job", backfill.job())
                .bind("maxActiveRuns", backfill.maxActiveRuns())
                .queryList(row -> new Window(
                        SqlSession.getInstant(row, "fire_time"), SqlSession.getNullableInstant(row, "previous_time")));
    }

    /** Records the run of {@code fireTime}, and gives it the backfill's files. */
    public static void attachRun(Transaction transaction, String job, Instant fireTime, long runId) {
        transaction
                .createStatement("""
                update fanout.backfill_time set run_id = :runId where job = :job and fire_time = :fireTime;
                insert into fanout.run_file (run_id, name, chunk, content) select :runId, name, chunk, content from fanout.backfill_file where job = :job
                """)
                .bind("job", job)
                .bind("fireTime", fireTime)
                .bind("runId", runId)
                .execute();
    }

    public static OutputStream createFile(Transaction transaction, String job, String name) {
        return RunFileRepository.createChunkWriter(transaction
                .createStatement(
                        "insert into fanout.backfill_file (job, name, chunk, content) values (:job, :name, :chunk, :content)")
                .bind("job", job)
                .bind("name", name));
    }

    public static void markCancelled(SqlSession sql, String job) {
        sql.createStatement("update fanout.backfill set is_cancelled = true where job = :job")
                .bind("job", job)
                .execute();
    }

    public static List<BackfillSummary.FireTime> listRuns(SqlSession sql, String job) {
        return sql.createStatement("""
                select fire_time, run_id, case when run_id is not null then coalesce((select state from fanout.run where id = t.run_id), 'expired')
                                               when is_cancelled then 'cancelled' else 'waiting' end as state
                from fanout.backfill_time t join fanout.backfill using (job) where job = :job order by fire_time
                """)
                .bind("job", job)
                .queryList(row -> new BackfillSummary.FireTime(
                        SqlSession.getInstant(row, "fire_time"),
                        row.getObject("run_id", Long.class),
                        row.getString("state")));
    }
}
