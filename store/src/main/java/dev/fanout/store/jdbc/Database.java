package dev.fanout.store.jdbc;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.fanout.api.BadInputException;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.time.NanoClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.function.Function;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

/** Fanout's PostgreSQL database, with a connection pool. Thread-safe. */
public final class Database implements AutoCloseable {
    /** Eight connections are left for statements that are short for every job. Connections are opened only on demand. */
    private static final int MAX_CONNECTIONS = JobTransactionLimiter.QUICK_SLOTS + JobTransactionLimiter.SLOW_SLOTS + 8;

    /** How long a server that has not refused the connection may take to accept it. */
    static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(30);

    private final DatabaseUrl url;
    private final HikariDataSource dataSource;
    private final ConnectionWatchdog watchdog;
    private final JobTransactionLimiter transactionLimiter = new JobTransactionLimiter(NanoClock.SYSTEM);
    private volatile boolean isBehindPooler;

    private Database(DatabaseUrl url) {
        this.url = url;
        HikariConfig config = new HikariConfig();
        config.setPoolName("fanout-store");
        // With a URL instead of a data source, the pool would set the login timeout of the application's DriverManager.
        config.setDataSource(new PGSimpleDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                return openConnection(!isBehindPooler);
            }
        });
        config.setMaximumPoolSize(MAX_CONNECTIONS);
        config.setMinimumIdle(0);
        config.setIdleTimeout(30_000);
        config.setConnectionTimeout(5_000);
        config.setValidationTimeout(5_000);
        config.setInitializationFailTimeout(-1);

        dataSource = new HikariDataSource(config);
        watchdog = new ConnectionWatchdog(this);
    }

    /** Connects, and creates or migrates the schema. */
    public static Database open(String url) {
        Database database = new Database(DatabaseUrl.parse(url));
        try {
            database.isBehindPooler = database.queryUnpooled(sql -> {
                SchemaMigrator.migrateIfNeeded(sql);
                return detectPooler(sql);
            });
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** A pooler reports its own process id at login, not that of a backend. */
    private static boolean detectPooler(SqlSession sql) {
        return sql.createStatement("select pg_backend_pid()").queryLong()
                != sql.withConnection(
                        connection -> connection.unwrap(PGConnection.class).getBackendPID());
    }

    public JobTransactionLimiter getTransactionLimiter() {
        return transactionLimiter;
    }

    /** Returns true if consecutive transactions on one connection may run in different sessions. */
    public boolean isBehindPooler() {
        return isBehindPooler;
    }

    /** Named prepared statements belong to a session, so {@code usesNamedStatements} must be false behind a pooler. */
    private Connection openConnection(boolean usesNamedStatements) throws SQLException {
        String timeoutSeconds = String.valueOf(CONNECT_TIMEOUT.toSeconds());
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "ApplicationName",
                "fanout",
                "connectTimeout",
                timeoutSeconds,
                "loginTimeout",
                timeoutSeconds,
                "tcpKeepAlive",
                "true"));
        properties.putAll(url.credentials());
        if (!usesNamedStatements) {
            properties.setProperty("prepareThreshold", "0");
        }
        return requireNonNull(new Driver().connect(url.jdbcUrl(), properties));
    }

    /** Runs {@code callback} on a pooled connection, with one transaction for each statement, and returns its result. */
    public <T> T query(Function<SqlSession, T> callback) {
        try (Connection connection = acquireConnection()) {
            return callback.apply(new SqlSession(connection, this::translateException, watchdog));
        } catch (SQLException e) {
            throw translateException(e);
        }
    }

    /**
     * The pool's timeout has a cause only if a connection attempt has failed. Otherwise the server is slow, or the pool
     * is in use.
     */
    private Connection acquireConnection() throws SQLException {
        long startNanos = System.nanoTime();
        while (true) {
            try {
                return dataSource.getConnection();
            } catch (SQLTransientConnectionException e) {
                if (e.getCause() != null || NanoClock.SYSTEM.hasElapsed(startNanos, CONNECT_TIMEOUT)) {
                    throw e;
                }
            }
        }
    }

    /** Runs {@code callback} on a pooled connection, with one transaction for each statement. */
    public void execute(Consumer<SqlSession> callback) {
        query(sql -> {
            callback.accept(sql);
            return true;
        });
    }

    /** Runs {@code callback} on a new unpooled connection with the server's default session settings. */
    public <T> T queryUnpooled(Function<SqlSession, T> callback) {
        try (Connection connection = openConnection(false)) {
            return callback.apply(new SqlSession(connection, this::translateException, null));
        } catch (SQLException e) {
            throw translateException(e);
        }
    }

    /** Runs {@code callback} in a transaction, which is committed unless {@code callback} throws. */
    public <T> T queryInTransaction(Function<Transaction, T> callback) {
        return query(sql -> sql.runInTransaction(callback, true));
    }

    /** Runs {@code callback} in a transaction that is always rolled back. */
    public <T> T queryAndRollBack(Function<Transaction, T> callback) {
        return query(sql -> sql.runInTransaction(callback, false));
    }

    /** Returns a session on an application's {@code connection}, which keeps its settings and its transaction. */
    public SqlSession joinConnection(Connection connection) {
        return new SqlSession(connection, this::translateException, null);
    }

    /** Returns the open transaction of an application's {@code connection}. The application commits it. */
    public Transaction joinTransaction(Connection connection) {
        Transaction transaction = new Transaction(connection, this::translateException, null);
        if (transaction.withConnection(Connection::getAutoCommit)) {
            throw new BadInputException("the connection is in auto-commit mode; start the run inside a transaction");
        }
        if (!transaction
                .createStatement("select to_regclass('fanout.installation') is not null")
                .queryBoolean()) {
            throw new BadInputException("the connection's database does not contain Fanout's schema");
        }
        return transaction;
    }

    public void executeInTransaction(Consumer<Transaction> callback) {
        queryInTransaction(transaction -> {
            callback.accept(transaction);
            return true;
        });
    }

    /** Returns true if the server is a standby, or its transactions are read-only by default. */
    public boolean isReadOnly() {
        boolean isReadOnly =
                query(sql -> sql.createStatement("select current_setting('transaction_read_only')::boolean")
                        .queryBoolean());
        if (isReadOnly) {
            evictConnections();
        }
        return isReadOnly;
    }

    /**
     * A session stays read-only after its database has become writable again, or after its host name has moved to a new
     * primary.
     */
    private void evictConnections() {
        dataSource.getHikariPoolMXBean().softEvictConnections();
    }

    RuntimeException translateException(SQLException failure) {
        if (DatabaseException.READ_ONLY_SQL_STATE.equals(failure.getSQLState())) {
            evictConnections();
            return new UnreachableException(
                    "PostgreSQL at " + url + " is read-only: " + DatabaseException.describeFailure(failure), failure);
        }
        return DatabaseException.isOutage(failure)
                ? new UnreachableException(
                        "PostgreSQL at " + url + " cannot be reached: " + DatabaseException.describeFailure(failure),
                        failure)
                : new DatabaseException(failure);
    }

    @Override
    public void close() {
        watchdog.close();
        dataSource.close();
    }
}
