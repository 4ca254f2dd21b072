package dev.fanout.spring.transaction;

import dev.fanout.api.CommitCallback;
import dev.fanout.api.UnreachableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Lets Fanout join a Spring transaction, and Spring's JDBC classes join the transaction of {@code onCommit}. */
public final class TransactionBridge {
    /** Marks the connection of an {@code onCommit} callback. */
    private static final class CallbackConnectionHolder extends ConnectionHolder {
        CallbackConnectionHolder(Connection connection) {
            super(connection, true);
        }
    }

    private final DataSource dataSource;

    public TransactionBridge(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    /** Calls {@code action} on the current transaction's connection, or {@code fallback} if there is no transaction. */
    public <T> T callInTransaction(Function<Connection, T> action, Supplier<T> fallback) {
        Object holder = TransactionSynchronizationManager.getResource(dataSource);
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                && !(holder instanceof CallbackConnectionHolder)) {
            return fallback.get();
        }
        Connection connection = DataSourceUtils.getConnection(dataSource);
        try {
            if (connection.getAutoCommit()) {
                throw new IllegalTransactionStateException(
                        "the current transaction is not on the primary DataSource, so Fanout cannot join it; call Client to act outside the transaction");
            }
            return action.apply(connection);
        } catch (SQLException e) {
            throw new UnreachableException("the transaction's connection is unusable: " + e.getMessage(), e);
        } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
        }
    }

    /** Returns a callback during which the application's {@code DataSource} provides the callback's connection. */
    public CommitCallback bindConnection(CommitCallback callback) {
        return connection -> {
            ConnectionHolder holder = new CallbackConnectionHolder(connection);
            // With a reference count above zero, the holder keeps its connection after each statement.
            holder.requested();
            TransactionSynchronizationManager.bindResource(dataSource, holder);
            try {
                callback.run(connection);
            } finally {
                TransactionSynchronizationManager.unbindResourceIfPossible(dataSource);
            }
            if (holder.isRollbackOnly()) {
                throw new IllegalTransactionStateException(
                        "an onCommit callback marked the transaction as rollback-only");
            }
        };
    }
}
