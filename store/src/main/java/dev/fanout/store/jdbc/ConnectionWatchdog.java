package dev.fanout.store.jdbc;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.PollingLoop;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntPredicate;
import org.postgresql.core.BaseConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aborts calls that will never get a response, for example after a failover or a network partition. A socket timeout is
 * unsuitable because planning or a user's statement can legitimately take an hour, so the watchdog queries whether the
 * backend is still active. It finds the backend by an advisory lock that each transaction holds, because a pooler can
 * assign each transaction to another backend.
 */
public final class ConnectionWatchdog implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ConnectionWatchdog.class);
    private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(10);

    /** A call to the server that has not returned. */
    private record PendingCall(int tag, long startNanos) {}

    private final Database database;
    private final int tagSalt = ThreadLocalRandom.current().nextInt();
    private final Map<Connection, PendingCall> pendingCalls = new ConcurrentHashMap<>();
    private final PollingLoop loop = PollingLoop.withFixedDelay(
            Duration.ofSeconds(2), "connection-watchdog", this::abortUnresponsiveConnections);

    /** A call is aborted only if it seems unresponsive twice, because its response may have been about to be read. */
    private Set<PendingCall> suspectedCalls = Set.of();

    ConnectionWatchdog(Database database) {
        this.database = database;
        loop.start();
    }

    /** Runs {@code callback} on {@code pooledConnection}, and aborts the connection if it becomes unresponsive. */
    <T> T executeMonitored(Connection pooledConnection, SqlSession.ConnectionCallback<T> callback) throws SQLException {
        Connection connection = pooledConnection.unwrap(BaseConnection.class);
        PendingCall outerCall =
                pendingCalls.put(connection, new PendingCall(computeTag(connection), System.nanoTime()));
        try {
            return callback.run(pooledConnection);
        } finally {
            pendingCalls.compute(connection, (unused, innerCall) -> outerCall);
        }
    }

    private int computeTag(Connection connection) {
        return (System.identityHashCode(connection) ^ tagSalt) & Integer.MAX_VALUE;
    }

    /** Returns the SQL expression that marks the current transaction as belonging to {@code pooledConnection}. */
    String formatTagExpression(Connection pooledConnection) throws SQLException {
        return "pg_advisory_xact_lock_shared(hashtext('fanout.connection'), "
                + computeTag(pooledConnection.unwrap(BaseConnection.class)) + ")";
    }

    private void abortUnresponsiveConnections() {
        Map<Connection, PendingCall> overdueCalls = new HashMap<>(pendingCalls);
        overdueCalls.values().removeIf(call -> System.nanoTime() - call.startNanos() < RESPONSE_TIMEOUT.toNanos());
        if (overdueCalls.isEmpty()) {
            return;
        }
        IntPredicate isActive = queryActiveTags();
        overdueCalls.values().removeIf(call -> isActive.test(call.tag()));
        overdueCalls.forEach((connection, call) -> {
            if (suspectedCalls.contains(call) && call.equals(pendingCalls.get(connection))) {
                abortConnection(connection);
            }
        });
        suspectedCalls = Set.copyOf(overdueCalls.values());
    }

    /**
     * Queries pg_stat_activity. On SQLSTATE 28xxx, 53xxx or 08004 the server is up, so every backend counts as active.
     */
    private IntPredicate queryActiveTags() {
        try {
            List<Integer> activeTags = database.queryUnpooled(sql -> {
                sql.withConnection(connection -> {
                    connection.setNetworkTimeout(Runnable::run, (int) Database.CONNECT_TIMEOUT.toMillis());
                    return true;
                });
                return sql.createStatement("""
                select objid::integer from pg_locks join pg_stat_activity using (pid)
                where locktype = 'advisory' and classid = hashtext('fanout.connection')::oid
                  and (state not like 'idle%' or state_change > now() - :age::interval)
                """)
                        .bind("age", RESPONSE_TIMEOUT.dividedBy(2))
                        .queryList(row -> row.getInt(1));
            });
            return activeTags::contains;
        } catch (UnreachableException e) {
            boolean isAlive = e.getCause() instanceof SQLException sqlException
                    && String.valueOf(sqlException.getSQLState()).matches("(28|53).*|08004");
            return tag -> isAlive;
        }
    }

    public static void abortConnection(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            log.debug("Failed to abort a connection", e);
        }
    }

    @Override
    public void close() {
        loop.close();
    }
}
