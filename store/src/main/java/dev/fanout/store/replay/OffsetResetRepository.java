package dev.fanout.store.replay;

import dev.fanout.store.jdbc.SqlSession;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Offset resets that operators made with Kafka's tools, stored until they are replayed. */
public final class OffsetResetRepository {
    public record OffsetReset(OffsetRange range, Instant recordedAt) {}

    private OffsetResetRepository() {}

    public static void recordReset(SqlSession sql, String job, OffsetRange range) {
        sql.createStatement("""
                insert into fanout.offset_reset as r (job, partition, from_offset, to_offset) values (:job, :partition, :from, :to)
                on conflict (job, partition) do update
                set from_offset = least(r.from_offset, excluded.from_offset), to_offset = excluded.to_offset, recorded_at = now()
                """)
                .bind("job", job)
                .bind("partition", range.partition())
                .bind("from", range.from())
                .bind("to", range.to())
                .execute();
    }

    /** Returns the jobs whose latest offset reset was recorded at least {@code minAge} ago. */
    public static List<String> listJobsWithResets(SqlSession sql, Duration minAge) {
        return sql.createStatement(
                        "select job from fanout.offset_reset group by job having max(recorded_at) < now() - :minAge::interval")
                .bind("minAge", minAge)
                .queryStrings();
    }

    /** Deletes and returns the resets of {@code job}. */
    public static List<OffsetReset> deleteResets(SqlSession sql, String job) {
        return sql.createStatement("delete from fanout.offset_reset where job = :job returning *")
                .bind("job", job)
                .queryList(row -> new OffsetReset(
                        new OffsetRange(row.getInt("partition"), row.getLong("from_offset"), row.getLong("to_offset")),
                        SqlSession.getInstant(row, "recorded_at")));
    }
}
