package dev.fanout.producer.internal.coordinator;

import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.internal.queue.InboxMover;
import dev.fanout.producer.internal.run.TaskControlService;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.task.KeyedTaskRepository;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies cancel requests, moves due tasks out of the inbox, and assigns the free slots of keys. It polls, because a
 * notification would serialize the commits of the applications that enqueue.
 */
final class QueueLoop implements PollingLoop.BackgroundTask {
    private static final Logger log = LoggerFactory.getLogger(QueueLoop.class);
    private static final long MIN_POLL_INTERVAL_MILLIS = 3;
    private static final long MAX_POLL_INTERVAL_MILLIS = 100;

    /** After a batch of at least this size, more is probably waiting. */
    private static final long FULL_BATCH_SIZE = 1_000;

    private static final long MIN_LINGERING_BATCH_SIZE = 4;

    /** A size alone would not do, because lingering itself makes batches large. */
    private static final long MIN_LINGERING_CHANGES_PER_SECOND = 250;

    private static final long LINGER_FACTOR = 8;
    private static final long CHANGES_PER_VACUUM = 10_000;
    private static final Duration FAILURE_BACKOFF = Duration.ofSeconds(1);

    private record FailedWork(DeduplicatingErrorLogger errorLogger, long failedAtNanos) {}

    private final Database database;
    private final InboxMover mover;
    private final TaskControlService taskControl;
    private final @Nullable String jobFilter;
    private final Runnable onSubmitted;
    private final Map<String, FailedWork> failedWorkByName = new HashMap<>();
    private final AtomicLong unvacuumedCount = new AtomicLong();
    private long lastActivityNanos = System.nanoTime();
    private long lastStartNanos = lastActivityNanos;

    /** Decays with a time constant of one second, so it approximates the changes per second. */
    private double recentChangeCount;

    QueueLoop(
            Database database,
            InboxMover mover,
            TaskControlService taskControl,
            @Nullable String jobFilter,
            Runnable onSubmitted) {
        this.database = database;
        this.mover = mover;
        this.taskControl = taskControl;
        this.jobFilter = jobFilter;
        this.onSubmitted = onSubmitted;
    }

    @Override
    public Duration runOnce() {
        long startNanos = System.nanoTime();
        List<InboxRepository.DueWork> dueWork = database.query(sql -> InboxRepository.listDueWork(sql, jobFilter));
        long changeCount = dueWork.stream().anyMatch(InboxRepository.DueWork::hasCancelRequests)
                ? runIsolated("cancelling tasks", taskControl::applyCancelRequests)
                : 0;
        for (InboxRepository.DueWork work : dueWork) {
            if (work.hasDueTasks()) {
                changeCount += runIsolated("the inbox of " + work.job(), () -> mover.moveDueTasks(work));
            }
            if (work.hasKeyChanges()) {
                changeCount += runIsolated(
                        "the keys of " + work.job(),
                        () -> database.queryInTransaction(
                                transaction -> KeyedTaskRepository.assignSlots(transaction, work.job())));
            }
        }
        if (dueWork.isEmpty()) {
            failedWorkByName.clear();
        }
        unvacuumedCount.addAndGet(changeCount);
        long endNanos = System.nanoTime();
        lastActivityNanos = changeCount > 0 ? endNanos : lastActivityNanos;
        recentChangeCount =
                recentChangeCount * Math.exp((double) (lastStartNanos - startNanos) / 1e9) + (double) changeCount;
        lastStartNanos = startNanos;
        boolean isBusy =
                changeCount >= MIN_LINGERING_BATCH_SIZE && recentChangeCount >= MIN_LINGERING_CHANGES_PER_SECOND;
        if (changeCount >= FULL_BATCH_SIZE) {
            return Duration.ZERO;
        }
        // Each batch costs every later stage a transaction, so batches grow with the load that slows this pass.
        long intervalNanos = isBusy ? LINGER_FACTOR * (endNanos - startNanos) : (endNanos - lastActivityNanos) / 10;
        return Duration.ofMillis(Math.max(
                MIN_POLL_INTERVAL_MILLIS,
                Math.min(Duration.ofNanos(intervalNanos).toMillis(), MAX_POLL_INTERVAL_MILLIS)));
    }

    /**
     * Returns the number of changes that {@code action} made. Work that has failed is skipped for a second, so that it
     * does not delay other work.
     */
    private long runIsolated(String name, LongSupplier action) {
        FailedWork failedWork = failedWorkByName.get(name);
        if (failedWork != null && !NanoClock.SYSTEM.hasElapsed(failedWork.failedAtNanos(), FAILURE_BACKOFF)) {
            return 0;
        }
        DeduplicatingErrorLogger errorLogger =
                failedWork == null ? new DeduplicatingErrorLogger(log, name) : failedWork.errorLogger();
        try {
            long changeCount = action.getAsLong();
            errorLogger.logRecovery();
            failedWorkByName.remove(name);
            if (changeCount > 0) {
                onSubmitted.run();
            }
            return changeCount;
        } catch (RuntimeException e) {
            failedWorkByName.put(name, new FailedWork(errorLogger, System.nanoTime()));
            errorLogger.logFailure(e);
            return 0;
        }
    }

    /** Closes queue runs, and vacuums after many changes. Another thread calls it. */
    void runMaintenance() {
        mover.closeRuns();
        if (unvacuumedCount.get() >= CHANGES_PER_VACUUM) {
            unvacuumedCount.set(0);
            database.queryUnpooled(sql -> {
                InboxRepository.vacuumQueueTables(sql);
                return true;
            });
        }
    }
}
