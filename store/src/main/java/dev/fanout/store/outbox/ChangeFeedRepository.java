package dev.fanout.store.outbox;

import dev.fanout.store.jdbc.SqlSession;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The outbox of the changes to users' tables. One relay at a time holds a topic's lease, so a key's changes stay in
 * order.
 */
public final class ChangeFeedRepository {
    private static final Duration LEASE_TIME = Duration.ofSeconds(15);

    /** The changes of one statement, as parallel lists. A key and a row are JSON. */
    public record ChangeBatch(
            long id, long runId, String tableName, List<String> operations, List<String> keys, List<String> rows) {}

    /** A relay's right to publish {@code topic}, until another relay starts a later term. */
    public record Lease(String topic, long term) {}

    /**
     * A topic with changes that are not published.
     *
     * @param idleTime how long no change has been published while one was waiting
     * @param error why the last attempt failed, or null
     */
    public record Backlog(
            String topic, Duration idleTime, @Nullable String error) {
        public String describeWait() {
            return "changes are not being published to " + topic
                    + (error == null ? "; is a scheduler running?" : ": " + error);
        }
    }

    private ChangeFeedRepository() {}

    /** Returns the topics that have changes of {@code job}, or of any job if it is null. */
    public static List<String> listTopics(SqlSession sql, @Nullable String job) {
        return sql.createStatement("select distinct topic from fanout.change_batch where job = coalesce(:job, job)")
                .bind("job", job)
                .queryStrings();
    }

    /** Acquires or renews the lease of {@code topic}. Returns empty if another relay has it. */
    public static Optional<Lease> acquireLease(SqlSession sql, String topic, UUID relayId) {
        return sql.createStatement("""
                insert into fanout.change_feed as f (topic, relay_id, expires_at) values (:topic, :relayId, now() + :leaseTime::interval)
                on conflict (topic) do update
                set term = f.term + (f.relay_id <> excluded.relay_id)::integer, relay_id = excluded.relay_id, expires_at = excluded.expires_at
                where f.relay_id = excluded.relay_id or f.expires_at < now()
                returning term
                """)
                .bind("topic", topic)
                .bind("relayId", relayId)
                .bind("leaseTime", LEASE_TIME)
                .queryFirst(row -> new Lease(topic, row.getLong(1)));
    }

    public static void releaseLeases(SqlSession sql, UUID relayId) {
        sql.createStatement("update fanout.change_feed set expires_at = now() where relay_id = :relayId")
                .bind("relayId", relayId)
                .execute();
    }

    /** Returns the oldest batches, of about {@code maxBytes} together, or none if the term of {@code lease} has ended. */
    public static List<ChangeBatch> listBatches(SqlSession sql, Lease lease, int maxBytes) {
        return sql.createStatement("""
                select id, run_id, table_name, operations, keys, rows
                from (select *, sum(size) over (order by id) - size as preceding_size
                      from (select * from fanout.change_batch where topic = :topic order by id limit 1000) oldest) sized
                where preceding_size < :maxBytes and exists (select from fanout.change_feed where topic = :topic and term = :term)
                order by id
                """)
                .bind("topic", lease.topic())
                .bind("term", lease.term())
                .bind("maxBytes", maxBytes)
                .queryList(row -> new ChangeBatch(
                        row.getLong("id"),
                        row.getLong("run_id"),
                        row.getString("table_name"),
                        SqlSession.getStrings(row, "operations"),
                        SqlSession.getStrings(row, "keys"),
                        SqlSession.getStrings(row, "rows")));
    }

    /** Does nothing if the term has ended, because the next relay may have sent only the first of these batches again. */
    public static void deleteBatches(SqlSession sql, Lease lease, List<ChangeBatch> batches) {
        sql.createStatement("""
                with feed as (update fanout.change_feed set published_at = now(), error = null where topic = :topic and term = :term returning topic)
                delete from fanout.change_batch where id = any(:ids) and exists (select from feed)
                """)
                .bind("topic", lease.topic())
                .bind("term", lease.term())
                .bind("ids", batches.stream().mapToLong(ChangeBatch::id).toArray())
                .execute();
    }

    public static void recordError(SqlSession sql, Lease lease, String error) {
        sql.createStatement("update fanout.change_feed set error = :error where topic = :topic and term = :term")
                .bind("topic", lease.topic())
                .bind("term", lease.term())
                .bind("error", error)
                .execute();
    }

    /**
     * Returns the most delayed backlog of {@code job}, among the changes of the runs {@code runIds} or, if that is
     * empty, of all runs.
     */
    public static Optional<Backlog> findBacklog(SqlSession sql, String job, List<Long> runIds) {
        return sql.createStatement("""
                select topic, extract(epoch from now() - greatest(oldest_at, published_at)) as idle_time, error
                from (select topic, min(created_at) as oldest_at from fanout.change_batch
                      where job = :job and (cardinality(:runIds::bigint[]) = 0 or run_id = any(:runIds::bigint[])) group by topic) waiting
                left join fanout.change_feed using (topic)
                order by 2 desc limit 1
                """)
                .bind("job", job)
                .bind("runIds", SqlSession.toLongArray(runIds))
                .queryFirst(row -> new Backlog(
                        row.getString("topic"), SqlSession.getDuration(row, "idle_time"), row.getString("error")));
    }
}
