package dev.fanout.store.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Executes statements on one connection, without JDBC boilerplate or checked exceptions. */
public sealed class SqlSession permits Transaction {

    public interface ConnectionCallback<T> {
        T run(Connection connection) throws SQLException;
    }

    interface TextExecutor<T> {
        T execute(Connection connection, String text) throws SQLException;
    }

    private final Connection connection;
    private final Function<SQLException, RuntimeException> translator;
    private final @Nullable ConnectionWatchdog watchdog;

    /**
     * {@code watchdog} is null for an unpooled connection, which is not monitored and has no
     * {@link TransactionSettings}.
     */
    SqlSession(
            Connection connection,
            Function<SQLException, RuntimeException> translator,
            @Nullable ConnectionWatchdog watchdog) {
        this.connection = connection;
        this.translator = translator;
        this.watchdog = watchdog;
    }

    public <T> T withConnection(ConnectionCallback<T> callback) {
        try {
            return watchdog == null ? callback.run(connection) : watchdog.executeMonitored(connection, callback);
        } catch (SQLException e) {
            throw translator.apply(e);
        }
    }

    /** A failure leaves the transaction open; it is rolled back when the caller closes the connection. */
    public <T> T runInTransaction(Function<Transaction, T> callback, boolean shouldCommit) {
        withConnection(unused -> {
            connection.setAutoCommit(false);
            return true;
        });
        T result = callback.apply(new Transaction(connection, translator, watchdog));
        return withConnection(unused -> {
            if (shouldCommit) {
                connection.commit();
            } else {
                connection.rollback();
            }
            return result;
        });
    }

    /** Returns the statements that a transaction starts with, after it has begun. */
    String getSetupStatements(Connection openConnection) throws SQLException {
        return watchdog == null
                ? ""
                : "set transaction isolation level read committed;" + TransactionSettings.APPLY + ", "
                        + watchdog.formatTagExpression(openConnection) + ";";
    }

    /** Passes {@code executor} the text that runs {@code statements} with Fanout's settings, in one round trip. */
    <T> T executeWithSettings(String statements, TextExecutor<T> executor) {
        return withConnection(unused -> {
            if (watchdog == null) {
                return executor.execute(connection, statements);
            }
            try {
                return executor.execute(connection, "begin;" + getSetupStatements(connection) + statements + ";commit");
            } catch (SQLException e) {
                rollBackAfterFailure(e);
                throw e;
            }
        });
    }

    private void rollBackAfterFailure(SQLException failure) {
        try (Statement statement = connection.createStatement()) {
            statement.execute("rollback");
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    public SqlStatement createStatement(String text) {
        return new SqlStatement(this, text);
    }

    public static @Nullable ResultSet getLastResultSet(Statement executedStatement) throws SQLException {
        ResultSet lastResultSet = executedStatement.getResultSet();
        while (executedStatement.getMoreResults(Statement.KEEP_CURRENT_RESULT)
                || executedStatement.getLargeUpdateCount() != -1) {
            lastResultSet = executedStatement.getResultSet() == null ? lastResultSet : executedStatement.getResultSet();
        }
        return lastResultSet;
    }

    public static @Nullable Instant getNullableInstant(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    public static Instant getInstant(ResultSet row, String column) throws SQLException {
        return requireNonNull(getNullableInstant(row, column));
    }

    /** Reads a column that contains {@code extract(epoch from …)}. */
    public static Duration getDuration(ResultSet row, String column) throws SQLException {
        return Duration.ofNanos((long) (row.getDouble(column) * 1e9));
    }

    public static List<String> getStrings(ResultSet row, String column) throws SQLException {
        return List.of((String[]) row.getArray(column).getArray());
    }

    public static List<Long> getLongs(ResultSet row, String column) throws SQLException {
        return List.of((Long[]) row.getArray(column).getArray());
    }

    public static long[] toLongArray(Collection<Long> values) {
        return values.stream().mapToLong(Long::longValue).toArray();
    }

    public static String quoteIdentifier(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
