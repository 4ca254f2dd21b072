package dev.fanout.store.jdbc;

import dev.fanout.internal.error.ErrorCategory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A session with an open transaction. A repository method takes one if it needs locks or settings that end with it. */
public final class Transaction extends SqlSession {
    private boolean hasSettings;

    Transaction(
            Connection connection,
            Function<SQLException, RuntimeException> translator,
            @Nullable ConnectionWatchdog watchdog) {
        super(connection, translator, watchdog);
    }

    @Override
    <T> T executeWithSettings(String statements, TextExecutor<T> executor) {
        return withConnection(connection -> {
            String text = hasSettings ? statements : getSetupStatements(connection) + statements;
            hasSettings = true;
            return executor.execute(connection, text);
        });
    }

    public void setLockTimeout(Duration timeout) {
        setLocalTimeout("lock_timeout", timeout);
    }

    /** Sets how long the transaction may be idle before the server ends it. */
    public void setIdleTimeout(Duration timeout) {
        setLocalTimeout("idle_in_transaction_session_timeout", timeout);
    }

    private void setLocalTimeout(String setting, Duration timeout) {
        createStatement("select set_config(:setting, :millis, true)")
                .bind("setting", setting)
                .bind("millis", String.valueOf(timeout.toMillis()))
                .execute();
    }

    /** Runs {@code action}, and rolls back its changes if it throws anything but an outage. */
    public void runInSavepoint(Runnable action) {
        createStatement("savepoint action").execute();
        try {
            action.run();
        } catch (RuntimeException e) {
            if (ErrorCategory.classify(e) != ErrorCategory.OUTAGE) {
                createStatement("rollback to action").execute();
            }
            throw e;
        }
    }

    /** Throws now what the commit would throw for a deferred constraint. */
    public void checkDeferredConstraints() {
        createStatement("set constraints all immediate").execute();
    }
}
