package dev.fanout.worker.internal.dispatch;

import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.WorkerLimits;
import dev.fanout.worker.internal.deferral.DeferralReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Assigns an idle thread to the job with the fewest running tasks. Thread-safe. */
public final class Dispatcher {
    /** A task that a pool thread has taken. */
    public record Assignment(JobQueue jobQueue, InFlightTask inFlightTask) {}

    private final WorkerLimits limits;
    private final NanoClock clock;
    private final DispatchLock lock = new DispatchLock();
    private final Condition taskReady = lock.createCondition();

    /** Ordered from the least to the most recently served. */
    private final List<JobQueue> jobQueues = new ArrayList<>();

    private boolean closed;

    public Dispatcher(WorkerLimits limits, NanoClock clock) {
        this.limits = limits;
        this.clock = clock;
    }

    public JobQueue createJobQueue() {
        JobQueue jobQueue = new JobQueue(limits, lock, taskReady, clock);
        lock.runLocked(() -> jobQueues.add(0, jobQueue));
        return jobQueue;
    }

    public void removeJobQueue(JobQueue jobQueue) {
        lock.runLocked(() -> jobQueues.remove(jobQueue));
        jobQueue.getHeapAccount().close();
    }

    /**
     * Called by a pool thread: submits the {@code outcome} of its previous task, if any, and waits for the next task.
     * Returns empty once the dispatcher is closed.
     */
    public Optional<Assignment> takeNextAssignment(@Nullable Assignment previous, @Nullable Outcome outcome) {
        return lock.callLocked(() -> {
            if (previous != null && outcome != null) {
                previous.jobQueue().finishTask(previous.inFlightTask(), outcome);
            }
            while (!closed) {
                long now = clock.getNanos();
                JobQueue jobQueue = selectJobQueue(now);
                if (jobQueue != null) {
                    return Optional.of(startNextTask(jobQueue, now));
                }
                DispatchLock.awaitSignal(taskReady, getNanosUntilAnyStart(now));
            }
            return Optional.empty();
        });
    }

    private Assignment startNextTask(JobQueue jobQueue, long now) {
        jobQueues.remove(jobQueue);
        jobQueues.add(jobQueue);
        Assignment assignment = new Assignment(jobQueue, jobQueue.startNextTask(now));
        // Each thread signals the next, so a few short tasks do not wake the whole pool.
        if (getNanosUntilAnyStart(now) != Long.MAX_VALUE) {
            taskReady.signal();
        }
        return assignment;
    }

    /** Selects the ready job with the fewest running tasks. Ties go to the least recently served job. */
    private @Nullable JobQueue selectJobQueue(long now) {
        JobQueue selected = null;
        for (JobQueue jobQueue : jobQueues) {
            if (jobQueue.getNanosUntilStart(now) == 0
                    && (selected == null || jobQueue.getRunningCount() < selected.getRunningCount())) {
                selected = jobQueue;
            }
        }
        return selected;
    }

    private long getNanosUntilAnyStart(long now) {
        long minNanos = Long.MAX_VALUE;
        for (JobQueue jobQueue : jobQueues) {
            minNanos = Math.min(minNanos, jobQueue.getNanosUntilStart(now));
        }
        return minNanos;
    }

    /**
     * Returns the number of threads not used by other jobs, and at least the fair share of {@code jobQueue}. Returns 0
     * if it has no buffered tasks and other jobs use every thread.
     */
    public int estimateAvailableThreads(JobQueue jobQueue) {
        return lock.callLocked(() -> {
            int otherActiveJobCount = sumOverQueues(other -> other != jobQueue && other.getRunningCount() > 0 ? 1 : 0);
            int unusedCount = limits.threads() - getRunningCount() + jobQueue.getRunningCount();
            return unusedCount == 0 && jobQueue.getBufferedCount() == 0
                    ? 0
                    : Math.min(
                            jobQueue.getMaxThreads(),
                            Math.max(1, Math.max(unusedCount, limits.threads() / (otherActiveJobCount + 1))));
        });
    }

    public boolean hasParkedTasks(DeferralReason reason) {
        return sumOverQueues(jobQueue -> jobQueue.hasParkedTasks(reason) ? 1 : 0) > 0;
    }

    /** Lets the tasks that are parked for {@code reason} try again now. */
    public void wakeParkedTasks(DeferralReason reason) {
        lock.runLocked(() -> jobQueues.forEach(jobQueue -> jobQueue.wakeParkedTasks(reason)));
    }

    /** Returns the tasks that are parked for {@code reason} to the store, and so to the end of the backlog. */
    public void returnParkedTasks(DeferralReason reason) {
        lock.runLocked(() -> jobQueues.forEach(jobQueue -> jobQueue.returnParkedTasks(reason)));
    }

    /** Discards the unstarted tasks that match {@code filter}. */
    public void discardTasks(Predicate<PendingTask> filter) {
        lock.runLocked(() -> jobQueues.forEach(jobQueue -> jobQueue.discardTasks(filter)));
    }

    /** Records a process heartbeat in every job's {@link PartitionOwnershipGuard}. */
    public void recordHeartbeat() {
        lock.runLocked(() -> jobQueues.forEach(jobQueue -> jobQueue.recordHeartbeat(clock.getNanos())));
    }

    /** Returns true if a job has buffered tasks or active runs. */
    public boolean hasActiveJobs() {
        return sumOverQueues(jobQueue -> jobQueue.isActive() ? 1 : 0) > 0;
    }

    public int getRunningCount() {
        return sumOverQueues(JobQueue::getRunningCount);
    }

    public int getBufferedCount() {
        return sumOverQueues(JobQueue::getBufferedCount);
    }

    private int sumOverQueues(ToIntFunction<JobQueue> metric) {
        return lock.callLocked(() -> jobQueues.stream().mapToInt(metric).sum());
    }

    public void close() {
        lock.runLocked(() -> {
            closed = true;
            taskReady.signalAll();
        });
    }
}
