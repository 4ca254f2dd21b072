package dev.fanout.store.sink;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.time.Durations;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.OutcomeRejectedException;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.TaskCallback;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Runs the callbacks of {@code onCommit} in the transaction that stores their outcomes. They run on a separate thread,
 * so that a blocked one can be abandoned. Not thread-safe.
 */
public final class CommitCallbackExecutor {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long CHECK_INTERVAL_MILLIS = 100;
    private static final int MAX_THREADS = 16;

    /** A commit evaluates a cursor that is declared WITH HOLD, so a COMMIT in a callback's SQL fails and rolls back. */
    private static final String DECLARE_COMMIT_GUARD =
            "declare fanout_commit_guard cursor with hold for select 1 / (random() * 0)::integer";

    private record Invocation(Outcome outcome, TaskCallback callback) {}

    private final ExecutorService pool = new ThreadPoolExecutor(
            0, MAX_THREADS, 30, TimeUnit.SECONDS, new SynchronousQueue<>(), body -> Threads.create("on-commit", body));

    /** Throws an {@link OutcomeRejectedException} for the first callback that fails, unless the database is at fault. */
    public void runCallbacks(Transaction transaction, List<Outcome> outcomes) {
        List<Invocation> invocations = outcomes.stream()
                .flatMap(outcome -> outcome.callbacks().stream().map(callback -> new Invocation(outcome, callback)))
                .toList();
        if (invocations.isEmpty()) {
            return;
        }
        // The driver gives an application's own connections the JVM's zone. PostgreSQL would invert the sign of an
        // offset.
        ZoneId zone =
                ZoneId.getAvailableZoneIds().contains(ZoneId.systemDefault().getId())
                        ? ZoneId.systemDefault()
                        : ZoneId.of("UTC");
        UserSettingsScope settings = UserSettingsScope.enter(transaction, TIMEOUT, zone);
        transaction.createStatement(DECLARE_COMMIT_GUARD).execute();
        transaction.withConnection(connection -> {
            awaitInvocations(connection, invocations);
            return true;
        });
        transaction.createStatement("close fanout_commit_guard").execute();
        if (!settings.tryRestore()) {
            throw StepException.permanent(ErrorCode.HANDLER, CallbackConnection.TRANSACTION_CONTROL_ERROR);
        }
    }

    private void awaitInvocations(Connection connection, List<Invocation> invocations) throws SQLException {
        BaseConnection driverConnection = connection.unwrap(BaseConnection.class);
        AtomicInteger index = new AtomicInteger();
        AtomicBoolean isAbandoned = new AtomicBoolean();
        Future<Boolean> result;
        try {
            result = pool.submit(() -> {
                for (int i = 0; i < invocations.size() && !isAbandoned.get(); i++) {
                    index.set(i);
                    invokeCallback(connection, driverConnection, invocations.get(i));
                }
                return true;
            });
        } catch (RejectedExecutionException e) {
            throw reject(
                    invocations.get(0),
                    ErrorCode.HANDLER,
                    MAX_THREADS + " earlier onCommit callbacks ignore interruption; restart the worker");
        }
        try {
            if (awaitResult(result, index)) {
                return;
            }
        } catch (ExecutionException e) {
            throw translateFailure(driverConnection, invocations.get(index.get()), requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        isAbandoned.set(true);
        driverConnection.abort(Runnable::run);
        result.cancel(true);
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("interrupted while an onCommit callback was running");
        }
        throw reject(
                invocations.get(index.get()),
                ErrorCode.TIMEOUT,
                "an onCommit callback timed out after " + Durations.format(TIMEOUT));
    }

    /**
     * Returns false if {@code index} has not changed for the timeout. It counts checks, so a process pause is not
     * included.
     */
    private static boolean awaitResult(Future<Boolean> result, AtomicInteger index)
            throws InterruptedException, ExecutionException {
        int observedIndex = 0;
        for (long waitedMillis = 0; waitedMillis < TIMEOUT.toMillis(); ) {
            try {
                return result.get(CHECK_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                waitedMillis = index.get() == observedIndex ? waitedMillis + CHECK_INTERVAL_MILLIS : 0;
                observedIndex = index.get();
            }
        }
        return false;
    }

    private static void invokeCallback(Connection connection, BaseConnection driverConnection, Invocation invocation)
            throws Exception {
        PendingTask task = invocation.outcome().task();
        try (LogContext logContext =
                        LogContext.ofTask(task.run().job().name(), task.run().id(), task.id());
                CallbackConnection guarded = new CallbackConnection(connection)) {
            invocation.callback().action().run(guarded.createProxy());
        }
        if (driverConnection.getTransactionState() != TransactionState.OPEN) {
            throw new SQLException(
                    "an onCommit callback caught the error of a statement, which has aborted the transaction; use a savepoint");
        }
    }

    /** A lost connection and a deadlock between batches are thrown as they are, and consume no attempt. */
    private static OutcomeRejectedException translateFailure(
            BaseConnection connection, Invocation invocation, Throwable failure) throws SQLException {
        if (connection.isClosed()) {
            throw new SQLException("the connection was lost in an onCommit callback", "08006", failure);
        }
        List<SQLException> causes = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(20)
                .filter(SQLException.class::isInstance)
                .map(SQLException.class::cast)
                .toList();
        Optional<SQLException> deadlock = causes.stream()
                .filter(cause -> "40P01".equals(cause.getSQLState()))
                .findFirst();
        if (deadlock.isPresent()) {
            throw deadlock.get();
        }
        if (causes.stream().anyMatch(cause -> "25006".equals(cause.getSQLState()))) {
            // An earlier callback may have made the transaction read-only, so the batch is bisected.
            throw StepException.retryable(ErrorCode.HANDLER, CallbackConnection.TRANSACTION_CONTROL_ERROR);
        }
        return connection.getTransactionState() == TransactionState.IDLE
                ? reject(invocation, ErrorCode.HANDLER, CallbackConnection.TRANSACTION_CONTROL_ERROR)
                : new OutcomeRejectedException(
                        invocation.outcome(),
                        invocation.callback().failureDescriber().apply(failure));
    }

    private static OutcomeRejectedException reject(Invocation invocation, ErrorCode code, String message) {
        return new OutcomeRejectedException(invocation.outcome(), Failure.retryable(code, message));
    }
}
