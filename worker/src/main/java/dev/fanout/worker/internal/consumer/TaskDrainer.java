package dev.fanout.worker.internal.consumer;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.TaskLeaseRepository;
import dev.fanout.worker.internal.dispatch.ConsumerControl;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Waits for started tasks on a revocation or a shutdown. Tasks that take longer than two seconds are leased in the
 * store, so their partitions can move while they run. Only the consumer thread calls it.
 */
public final class TaskDrainer {
    private static final Logger log = LoggerFactory.getLogger(TaskDrainer.class);
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);
    private static final Duration LEASE_DELAY = Duration.ofSeconds(2);
    private static final Duration RENEWAL_INTERVAL = TaskLeaseRepository.LEASE_TTL.dividedBy(15);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);
    private static final int MAX_LOGGED_TASKS = 5;

    private final String job;
    private final ConsumerControl control;
    private final DrainPolicy drainPolicy;
    private final Consumer<List<PendingTask>> leaseWriter;
    private final NanoClock clock;
    private final DeduplicatingErrorLogger errorLogger;
    private long lastRenewalNanos;
    private long lastLogNanos;

    /** {@code leaseWriter} creates or renews the leases of tasks. */
    public TaskDrainer(
            String job,
            ConsumerControl control,
            DrainPolicy drainPolicy,
            Consumer<List<PendingTask>> leaseWriter,
            NanoClock clock) {
        this.job = job;
        this.control = control;
        this.drainPolicy = drainPolicy;
        this.leaseWriter = leaseWriter;
        this.clock = clock;
        this.errorLogger = new DeduplicatingErrorLogger(log, "leasing the running tasks of " + job);
        this.lastRenewalNanos = clock.getNanos();
        this.lastLogNanos = lastRenewalNanos - LOG_INTERVAL.toNanos();
    }

    /** Returns when every started task of the revoked partitions is stored or leased. */
    void drainRevokedPartitions() {
        long startNanos = clock.getNanos();
        while (!control.awaitDrained(CHECK_INTERVAL) && shouldKeepWaiting(startNanos)) {
            List<InFlightTask> tasks =
                    clock.hasElapsed(startNanos, LEASE_DELAY) ? control.listDrainingTasks() : List.of();
            if (writeLeases(tasks)) {
                control.markLeased(tasks);
            } else {
                logAwaitedTasks(tasks);
            }
        }
    }

    /** Returns when every leased task is stored. */
    void drainLeasedTasks() {
        long startNanos = clock.getNanos();
        while (!control.awaitLeasedTasks(CHECK_INTERVAL) && shouldKeepWaiting(startNanos)) {
            logAwaitedTasks(control.listLeasedTasks());
        }
    }

    private boolean shouldKeepWaiting(long startNanos) {
        if (drainPolicy.shouldAbandonDrain(Duration.ofNanos(clock.getNanos() - startNanos))) {
            log.warn("Stopping with outcomes that could not be stored; their tasks will run again");
            return false;
        }
        renewLeasesIfDue();
        return true;
    }

    void renewLeasesIfDue() {
        if (clock.hasElapsed(lastRenewalNanos, RENEWAL_INTERVAL)) {
            lastRenewalNanos = clock.getNanos();
            writeLeases(control.listLeasedTasks());
        }
    }

    private boolean writeLeases(List<InFlightTask> tasks) {
        try {
            if (!tasks.isEmpty()) {
                leaseWriter.accept(tasks.stream().map(InFlightTask::getTask).toList());
                errorLogger.logRecovery();
            }
            return true;
        } catch (UnreachableException | DatabaseException e) {
            errorLogger.logFailure(e);
            return false;
        }
    }

    private void logAwaitedTasks(List<InFlightTask> tasks) {
        if (!tasks.isEmpty() && clock.hasElapsed(lastLogNanos, LOG_INTERVAL)) {
            lastLogNanos = clock.getNanos();
            log.info(
                    "Waiting for {} {} of {} to finish and be stored: {}",
                    tasks.size(),
                    tasks.size() == 1 ? "task" : "tasks",
                    job,
                    tasks.stream()
                            .limit(MAX_LOGGED_TASKS)
                            .map(task -> "task " + task.getTask().id() + " of step "
                                    + task.getTask().step())
                            .collect(Collectors.joining(", ")));
        }
    }
}
