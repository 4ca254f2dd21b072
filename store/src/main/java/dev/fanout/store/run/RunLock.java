package dev.fanout.store.run;

import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;

/**
 * A transaction-scoped lock on a run. Outcome writers acquire it in shared mode; run-level state transitions acquire it
 * exclusively before reading the tasks. It is an advisory lock because those are fair: a stream of shared row locks can
 * starve an exclusive one.
 */
public final class RunLock {
    private static final String KEY = formatKey(":runId::bigint");

    /** A statement that acquires the lock in shared mode; its parameter is {@code runId}. */
    public static final String ACQUIRE_SHARED = "select pg_advisory_xact_lock_shared" + KEY;

    /** A condition on {@code pg_locks} and {@code fanout.run r}. */
    private static final String MATCHES_RUN_LOCK = """
            locktype = 'advisory' and classid = hashtext('fanout.run')::oid and objid = (r.id % 2147483647)::oid
            and database = (select oid from pg_database where datname = current_database())
            """;

    /** A condition on {@code fanout.run r} that is true if the run is locked. */
    private static final String IS_LOCKED = "exists (select from pg_locks where " + MATCHES_RUN_LOCK + ")";

    /**
     * A condition on {@code fanout.run r} that is true if its lock holder is executing a statement, or has done so
     * recently.
     */
    public static final String IS_LOCK_HOLDER_ACTIVE = """
                exists (select from pg_locks join pg_stat_activity a using (pid) where granted and %s and (a.state is null
                  or (a.state = 'active' and wait_event_type is distinct from 'Lock') or state_change > now() - interval '30s'))
                """.formatted(MATCHES_RUN_LOCK);

    private RunLock() {}

    /** Returns the arguments of a lock function for the run whose id is the SQL expression {@code runId}. */
    static String formatKey(String runId) {
        return "(hashtext('fanout.run'), (" + runId + " % 2147483647)::integer)";
    }

    public static void acquireShared(Transaction transaction, long runId) {
        transaction.createStatement(ACQUIRE_SHARED).bind("runId", runId).execute();
    }

    public static void acquireExclusive(Transaction transaction, long runId) {
        transaction
                .createStatement("select pg_advisory_xact_lock" + KEY)
                .bind("runId", runId)
                .execute();
    }

    /** Terminates the backend that is planning {@code runId}, if it belongs to the current database user. */
    public static void terminatePlanningBackend(SqlSession sql, long runId) {
        sql.createStatement("""
                select pg_terminate_backend(pid) from fanout.run r, pg_locks join pg_stat_activity using (pid)
                where r.id = :runId and r.planned_at is null and r.state = 'running'
                  and granted and mode = 'ExclusiveLock' and usename = current_user and %s
                """.formatted(MATCHES_RUN_LOCK))
                .bind("runId", runId)
                .execute();
    }

    public static boolean tryAcquireExclusive(Transaction transaction, long runId) {
        return transaction
                .createStatement("select pg_try_advisory_xact_lock" + KEY)
                .bind("runId", runId)
                .queryBoolean();
    }

    public static boolean isLocked(SqlSession sql, long runId) {
        return sql.createStatement("select " + IS_LOCKED + " from fanout.run r where id = :runId")
                .bind("runId", runId)
                .queryBoolean();
    }
}
