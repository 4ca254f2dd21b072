package dev.fanout.worker.internal.pool;

import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects a task that crashes its worker. Recording every start would cost more than a short task, so only the first
 * tasks of a newly assigned partition are recorded: after a crash, those are the ones that were running. A start record
 * that still exists when the task is loaded again counts as one crash.
 */
public final class PoisonTaskDetector {
    private static final Logger log = LoggerFactory.getLogger(PoisonTaskDetector.class);

    /** After this many crashes a task runs in isolation, so that the next crash is attributable to it. */
    private static final int ISOLATION_CRASH_COUNT = 2;

    /** Shared by all workers in a JVM, since they crash together. A task acquires one permit, or all for isolation. */
    private static final Semaphore EXECUTION_PERMITS = new Semaphore(Integer.MAX_VALUE, true);

    /**
     * No other task starts while one waits for isolation, so the timeout starts at this value and doubles each time.
     */
    static final Duration INITIAL_ISOLATION_TIMEOUT = Duration.ofSeconds(5);

    private final ObjIntConsumer<PendingTask> crashCountWriter;

    /** {@code crashCountWriter} stores the crash count of a task. */
    public PoisonTaskDetector(ObjIntConsumer<PendingTask> crashCountWriter) {
        this.crashCountWriter = crashCountWriter;
    }

    /** Returns a dead outcome if {@code task} has crashed its worker in isolation, otherwise null. */
    static @Nullable Outcome getPoisonOutcome(PendingTask task) {
        return task.crashCount() <= ISOLATION_CRASH_COUNT
                ? null
                : Outcome.dead(
                        task,
                        Failure.permanent(
                                ErrorCode.WORKER_CRASH,
                                "its worker died " + task.crashCount()
                                        + " times while running it, the last time with no other task running"),
                        0);
    }

    /** Returns false if the task requires isolation and other tasks are still running after the timeout. */
    boolean tryStartTask(InFlightTask inFlightTask) {
        if (getPermitCount(inFlightTask) == 1) {
            EXECUTION_PERMITS.acquireUninterruptibly();
        } else if (!tryAcquireAllPermits(inFlightTask)) {

            return false;
        }
        recordCrashCount(inFlightTask, inFlightTask.getTask().crashCount() + 1);
        return true;
    }

    private static boolean tryAcquireAllPermits(InFlightTask inFlightTask) {
        try {
            return EXECUTION_PERMITS.tryAcquire(
                    getPermitCount(inFlightTask),
                    INITIAL_ISOLATION_TIMEOUT.toSeconds() << Math.min(inFlightTask.getIsolationTimeoutCount(), 14),
                    TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            return false;
        }
    }

    private static int getPermitCount(InFlightTask inFlightTask) {
        return inFlightTask.getTask().crashCount() == ISOLATION_CRASH_COUNT ? Integer.MAX_VALUE : 1;
    }

    /** Called once for each start: when the attempt has ended or timed out. */
    static void releasePermits(InFlightTask inFlightTask) {
        EXECUTION_PERMITS.release(getPermitCount(inFlightTask));
    }

    void restoreCrashCount(InFlightTask inFlightTask) {
        recordCrashCount(inFlightTask, inFlightTask.getTask().crashCount());
    }

    private void recordCrashCount(InFlightTask inFlightTask, int crashCount) {
        if (!inFlightTask.isCrashTracked()) {
            return;
        }
        try {
            crashCountWriter.accept(inFlightTask.getTask(), crashCount);
        } catch (UnreachableException | DatabaseException e) {
            log.debug(
                    "Could not record the crash count of task {}",
                    inFlightTask.getMessage().task(),
                    e);
        }
    }
}
