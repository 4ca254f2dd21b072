package dev.fanout.store.cluster;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.store.jdbc.ConnectionWatchdog;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.LoggerFactory;

/**
 * Notifies processes immediately that a job has a new run, so that they can poll slowly while idle. Delivery is
 * best-effort: a process that misses a notification finds the run on its next poll.
 */
public final class RunNotificationListener implements AutoCloseable {
    private static final int PING_INTERVAL_MILLIS = 30_000;

    private final Database database;
    private final Consumer<String> listener;
    private final PollingLoop loop =
            PollingLoop.withFixedDelay(Duration.ofSeconds(1), "run-notifications", this::listenForNotifications);
    private volatile Optional<Connection> activeConnection = Optional.empty();
    private volatile boolean closed;

    /** Calls {@code listener} on a dedicated thread with the name of each job that has a new run. */
    public RunNotificationListener(Database database, Consumer<String> listener) {
        this.database = database;
        this.listener = listener;
        // LISTEN would stay in effect on a session that the pooler gives to other clients.
        if (!database.isBehindPooler()) {
            loop.start();
        }
    }

    /** Sends a notification for {@code job}. Inside a transaction, it is delivered on commit. */
    public static void sendNotification(SqlSession sql, String job) {
        sql.createStatement("select pg_notify('fanout', :job)").bind("job", job).execute();
    }

    private void listenForNotifications() {
        try {
            database.queryUnpooled(sql -> sql.withConnection(connection -> {
                activeConnection = Optional.of(connection);
                connection.setNetworkTimeout(Runnable::run, PING_INTERVAL_MILLIS);
                while (!closed) {
                    // LISTEN is idempotent; repeating it detects an unresponsive connection.
                    sql.createStatement("listen fanout").execute();
                    receiveUntilIdle(connection.unwrap(PGConnection.class));
                }
                return true;
            }));
        } catch (UnreachableException e) {
            LoggerFactory.getLogger(RunNotificationListener.class).debug("LISTEN connection failed", e);
        }
    }

    private void receiveUntilIdle(PGConnection connection) throws SQLException {
        PGNotification[] notifications;
        do {
            notifications = connection.getNotifications(PING_INTERVAL_MILLIS);
            Stream.of(notifications)
                    .map(PGNotification::getParameter)
                    .distinct()
                    .forEach(listener);
        } while (notifications.length > 0);
    }

    @Override
    public void close() {
        closed = true;
        activeConnection.ifPresent(ConnectionWatchdog::abortConnection);
        loop.close();
    }
}
