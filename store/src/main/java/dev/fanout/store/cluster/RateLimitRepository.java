package dev.fanout.store.cluster;

import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Cluster-wide rate limit state: rates, concurrency permits and Retry-After blocks. The column {@code host} has the
 * name of any limited resource.
 */
public final class RateLimitRepository {
    /** A permit expires after this duration unless its worker renews it. */
    private static final Duration PERMIT_TTL = Duration.ofSeconds(6);

    /**
     * The result of requesting a rate limit slot.
     *
     * @param delay the time until the request may be sent if granted; otherwise the time until the next slot
     * @param databaseTime when {@code delay} starts
     */
    public record SlotReservation(boolean isGranted, Duration delay, Duration remainingBlock, Instant databaseTime) {}

    /** One job's limits for a resource, which is a host or one of the job's steps. A zero means no limit of that kind. */
    public record Share(String resource, String job, Duration interval, int concurrency) {
        public boolean isLimited() {
            return !interval.isZero() || concurrency > 0;
        }
    }

    private RateLimitRepository() {}

    /**
     * Reserves the next slot of {@code share} if it is within {@code lookAhead} and a permit is available, and commits.
     * Each job stays within its own limits, and all jobs together within the largest limits of those that use the host.
     * A job yields to another that waits for the same kind of limit, could proceed, and was served less recently.
     */
    public static SlotReservation reserveSlot(Transaction transaction, Share share, UUID permitId, Duration lookAhead) {
        // The lock is acquired in a separate statement so that the query's snapshot includes all earlier commits. The
        // commit is sent in the same round trip so that a paused worker cannot block other workers' reservations.
        return transaction
                .createStatement("""
                set local synchronous_commit = off; set local idle_in_transaction_session_timeout = '3s';
                select pg_advisory_xact_lock(hashtext('fanout.host'), hashtext(:host));
                with new_host as (insert into fanout.rate_limit (host) values (:host) on conflict do nothing)
                insert into fanout.host_share (host, job) values (:host, :job) on conflict do nothing;
                with request as (select :job::text as job, :intervalMicros::bigint * interval '1us' as slot_interval,
                                        :concurrency::integer as concurrency, clock_timestamp() as now),
                  share as (select s.*, (select count(*) from fanout.permit where host = s.host and job = s.job and expires_at > r.now) as permit_count
                            from fanout.host_share s, request r where s.host = :host),
                  other as (select s.* from share s, request r where s.job <> r.job
                              and (permit_count > 0 or greatest(awaited_slot_at, last_slot_at + s.slot_interval) > now - interval '2s')),
                  slot as (select r.*, own.host, own.last_slot_at, own.permit_count, l.blocked_until,
                             greatest(now, l.blocked_until, case when r.slot_interval > '0' then greatest(
                               own.last_slot_at + r.slot_interval,
                               l.last_slot_at + least(r.slot_interval, (select min(slot_interval) from other where slot_interval > '0'))) end) as starts_at
                           from request r join share own using (job) join fanout.rate_limit l using (host)),
                  decision as (select s.*, starts_at <= now + :lookAheadMillis::integer * interval '1ms'
                                 and (concurrency = 0 or (permit_count < concurrency
                                   and (select sum(permit_count) from share) < greatest(concurrency, (select max(concurrency) from other))))
                                 and not exists (select from other o
                                   where o.awaited_slot_at between s.now - interval '250ms' and s.starts_at and o.last_slot_at < s.last_slot_at
                                     and (o.concurrency = 0 or o.permit_count < o.concurrency)
                                     and (least(o.slot_interval, s.slot_interval) > '0' or least(o.concurrency, s.concurrency) > 0)) as is_granted
                               from slot s),
                  recorded as (update fanout.host_share s set slot_interval = d.slot_interval, concurrency = d.concurrency,
                                 last_slot_at = case when is_granted then starts_at else d.last_slot_at end,
                                 awaited_slot_at = case when is_granted then '-infinity' else starts_at end
                               from decision d where s.host = d.host and s.job = d.job),
                  advanced as (update fanout.rate_limit l set last_slot_at = starts_at
                               from decision d where l.host = d.host and is_granted and slot_interval > '0'),
                  issued as (insert into fanout.permit (host, job, id, expires_at)
                             select host, job, :permitId::uuid, now + :permitTtlMillis::integer * interval '1ms' from decision
                             where is_granted and concurrency > 0)
                select is_granted, now, extract(epoch from starts_at - now) as delay,
                       extract(epoch from greatest(blocked_until, now) - now) as remaining_block from decision;
                commit
                """)
                .bind("host", share.resource())
                .bind("job", share.job())
                .bind("intervalMicros", share.interval().toNanos() / 1_000)
                .bind("concurrency", share.concurrency())
                .bind("lookAheadMillis", lookAhead.toMillis())
                .bind("permitId", permitId)
                .bind("permitTtlMillis", PERMIT_TTL.toMillis())
                .queryOne(row -> new SlotReservation(
                        row.getBoolean("is_granted"),
                        SqlSession.getDuration(row, "delay"),
                        SqlSession.getDuration(row, "remaining_block"),
                        SqlSession.getInstant(row, "now")));
    }

    /** Deletes a permit, and commits in the same round trip. */
    public static void releasePermit(Transaction transaction, String resource, UUID permitId) {
        transaction
                .createStatement("""
                set local synchronous_commit = off;
                delete from fanout.permit where host = :host and id = :permitId;
                commit
                """)
                .bind("host", resource)
                .bind("permitId", permitId)
                .execute();
    }

    /** Extends the expiry of {@code permitIds}, and deletes permits that expired over a minute ago. */
    public static void renewPermits(Transaction transaction, Collection<UUID> permitIds) {
        transaction
                .createStatement("""
                set local synchronous_commit = off;
                update fanout.permit set expires_at = now() + :ttl::interval where id = any(:ids::text[]::uuid[]);
                delete from fanout.permit where expires_at < now() - interval '1min'
                """)
                .bind("ttl", PERMIT_TTL)
                .bind("ids", permitIds.stream().map(UUID::toString).toList())
                .execute();
    }

    public static void blockHost(SqlSession sql, String host, Duration duration) {
        sql.createStatement("""
                insert into fanout.rate_limit as l (host, blocked_until) values (:host, now() + :duration::interval)
                on conflict (host) do update set blocked_until = greatest(l.blocked_until, excluded.blocked_until)
                """).bind("host", host).bind("duration", duration).execute();
    }

    /** Returns the remaining block duration of each currently blocked host. */
    public static Map<String, Duration> getBlockedHosts(SqlSession sql) {
        return sql
                .createStatement("""
                select host, extract(epoch from blocked_until - now()) as remaining
                from fanout.rate_limit where blocked_until > now()
                """)
                .queryList(row -> Map.entry(row.getString("host"), SqlSession.getDuration(row, "remaining")))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
