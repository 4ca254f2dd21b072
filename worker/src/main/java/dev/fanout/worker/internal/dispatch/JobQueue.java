package dev.fanout.worker.internal.dispatch;

import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.WorkerLimits;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import dev.fanout.worker.internal.heap.HeapBudget;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Condition;
import java.util.function.Predicate;

/**
 * One job's tasks on this worker: polled, loaded, run, finished and stored. The public methods are thread-safe, and
 * signal the threads that a change lets proceed. The package-private queries require the {@link DispatchLock}.
 */
public final class JobQueue {
    /** A job that parked a task within this interval is limited by the host's rate limit, not by its workers. */
    private static final long RATE_LIMITED_WINDOW_NANOS = Duration.ofMillis(300).toNanos();

    /**
     * The queue's state, as load balancing needs it.
     *
     * @param isActive whether the job may start tasks, and has buffered tasks or active runs
     * @param unfinishedCount the number of running and queued tasks
     * @param receivedReassignmentCount the cumulative number of tasks received through reassignment
     */
    public record Load(
            boolean isActive,
            int bufferedCount,
            int unfinishedCount,
            int reassignableCount,
            long receivedReassignmentCount,
            double taskSeconds) {}

    private final DispatchLock lock;
    private final NanoClock clock;
    private final Condition taskReady;
    private final Condition outcomeReady;
    private final Condition stateChanged;
    private final ReadyQueue readyQueue = new ReadyQueue();
    private final PartitionOwnershipGuard ownershipGuard = new PartitionOwnershipGuard();
    private final TaskBuffer buffer;
    private final HeapBudget.Account heapAccount = HeapBudget.SHARED.openAccount();
    private final OutcomeBuffer outcomes;
    private final TaskDurationEstimator durationEstimator;
    private final ConsumerControl consumerControl;
    private long receivedReassignmentCount;
    private long lastParkedNanos;
    private int maxThreads = Integer.MAX_VALUE;
    private boolean isPaused;
    private boolean isAwaitingRunCheck;
    private boolean hasActiveRuns;
    private volatile boolean isStopping;

    JobQueue(WorkerLimits limits, DispatchLock lock, Condition taskReady, NanoClock clock) {
        this.lock = lock;
        this.clock = clock;
        this.taskReady = taskReady;
        this.outcomeReady = lock.createCondition();
        this.stateChanged = lock.createCondition();
        this.buffer = new TaskBuffer(limits, readyQueue);
        this.outcomes = new OutcomeBuffer(limits.threads(), heapAccount);
        this.durationEstimator = new TaskDurationEstimator(limits.threads());
        this.lastParkedNanos = clock.getNanos() - RATE_LIMITED_WINDOW_NANOS;
        this.consumerControl = new ConsumerControl(this, buffer, ownershipGuard, lock, stateChanged, clock);
    }

    public ConsumerControl getConsumerControl() {
        return consumerControl;
    }

    public HeapBudget.Account getHeapAccount() {
        return heapAccount;
    }

    /** Buffers newly polled tasks, and returns those that are not duplicates. */
    public List<InFlightTask> addPolledTasks(List<InFlightTask> tasks) {
        return lock.callLocked(
                () -> tasks.stream().filter(buffer::addPolledTask).toList());
    }

    /**
     * Returns how many urgent tasks to read from the store. It is not positive without a backlog that they could
     * overtake.
     */
    public int getUrgentCapacity() {
        return lock.callLocked(() -> isSuspended() || readyQueue.isEmpty() ? 0 : buffer.getUrgentCapacity());
    }

    /** Makes ready the tasks that {@code loadedTasksById} has in their message's generation, and releases the others. */
    public void completeLoading(List<InFlightTask> tasks, Map<Long, PendingTask> loadedTasksById) {
        updateAndSignal(() -> {
            long now = clock.getNanos();
            for (InFlightTask task : tasks) {
                PendingTask loaded = loadedTasksById.get(task.getMessage().task());
                PendingTask current = loaded != null
                                && loaded.generation() == task.getMessage().generation()
                        ? loaded
                        : null;
                receivedReassignmentCount += current != null && current.isReassigned() ? 1 : 0;
                maxThreads = current == null ? maxThreads : current.run().job().maxThreads();
                buffer.completeLoading(task, current, now);
            }
        });
    }

    /** Submits the {@code outcome} of a running task. The writer is signaled only if it starts or completes a batch. */
    public void finishTask(InFlightTask task, Outcome outcome) {
        lock.runLocked(() -> {
            long now = clock.getNanos();
            durationEstimator.recordStop(true, now);
            outcomes.addFinishedTask(task, outcome, now);
            if (outcome.kind() == Outcome.Kind.ABORTED) {
                buffer.discardTasks(
                        other -> other.getMessage().run() == task.getMessage().run());
            }
            if (outcomes.getBatchSize() == 1 || !shouldLinger(now)) {
                outcomeReady.signal();
            }
        });
    }

    /** Requeues a running task that cannot proceed yet. Tasks that would wait long may go back to the store. */
    public void parkTask(InFlightTask task, Deferral deferral) {
        updateAndSignal(() -> {
            lastParkedNanos = clock.getNanos();
            durationEstimator.recordStop(false, lastParkedNanos);
            if (buffer.isLeased(task)) {
                outcomes.addFinishedTask(task, Outcome.deferred(task.getTask(), deferral.delay()), lastParkedNanos);
                return;
            }
            buffer.parkTask(task, deferral, lastParkedNanos);
            for (ReadyQueue.Eviction eviction : buffer.evictParkedTasks(lastParkedNanos)) {
                outcomes.addFinishedTask(
                        eviction.task(),
                        Outcome.deferred(eviction.task().getTask(), eviction.dueIn()),
                        lastParkedNanos);
            }
        });
    }

    /** Finishes up to {@code maxTaskCount} ready tasks with an outcome that reassigns them to {@code partition}. */
    public void reassignTasks(int maxTaskCount, int partition) {
        updateAndSignal(() -> {
            long now = clock.getNanos();
            for (InFlightTask task : buffer.takeReassignableTasks(mayReassign(now) ? maxTaskCount : 0)) {
                outcomes.addFinishedTask(task, Outcome.reassigned(task.getTask(), partition), now);
            }
        });
    }

    /** Waits up to {@code timeout} for an outcome, lingers for more if useful, and takes all finished tasks. */
    public List<InFlightTask> takeFinishedTasks(Duration timeout) {
        return lock.callLocked(() -> {
            if (lock.awaitCondition(outcomeReady, () -> outcomes.getBatchSize() > 0, timeout)) {
                lock.awaitCondition(
                        outcomeReady,
                        () -> !shouldLinger(clock.getNanos()),
                        Collections.min(List.of(timeout, outcomes.getMaxLinger())));
            }
            return outcomes.takeBatch();
        });
    }

    /** Releases {@code tasks}, whose outcomes were stored in a transaction that took {@code transactionNanos}. */
    public void releaseStoredTasks(List<InFlightTask> tasks, long transactionNanos) {
        updateAndSignal(() -> {
            outcomes.recordStoredTasks(tasks, transactionNanos, clock.getNanos());
            tasks.forEach(buffer::releaseStoredTask);
        });
    }

    /**
     * Applies a pause, and discards the tasks of runs that have ended or been retried. It keeps tasks that were loaded after
     * {@code requestNanos}, when {@code status} was requested, because their run may be newer than it.
     */
    public void applyJobStatus(JobRepository.JobStatus status, long requestNanos) {
        updateAndSignal(() -> {
            boolean wasPaused = isPaused;
            isPaused = status.paused();
            hasActiveRuns = status.hasActiveRuns();
            if (wasPaused) {
                // The status has no runs. Tasks start only after the next one has discarded those of ended runs.
                isAwaitingRunCheck = true;
                return;
            }
            isAwaitingRunCheck = false;
            buffer.discardTasks(task -> task.wasLoadedBefore(requestNanos)
                    && !Objects.equals(
                            status.retryGenerationsByRun().get(task.getMessage().run()),
                            task.getTask().run().retryGeneration()));
        });
    }

    /** Returns the runs that the next {@link #applyJobStatus} needs. A paused job starts no task, so it needs none. */
    public Set<Long> listRunsToCheck() {
        return lock.callLocked(() -> isPaused ? Set.of() : buffer.listRunIds());
    }

    /** Permanently stops fetching and starting tasks. Running tasks finish, and their outcomes are still taken. */
    public void stop() {
        updateAndSignal(() -> isStopping = true);
    }

    public boolean isStopping() {
        return isStopping;
    }

    public int getRunningCount() {
        return lock.callLocked(durationEstimator::getRunningCount);
    }

    public Load measureLoad() {
        return lock.callLocked(() -> {
            long now = clock.getNanos();
            return new Load(
                    isActive(),
                    buffer.size(),
                    durationEstimator.getRunningCount() + readyQueue.size(),
                    mayReassign(now) ? buffer.countReassignableTasks() : 0,
                    receivedReassignmentCount,
                    durationEstimator.estimateTaskSeconds(now));
        });
    }

    /** Returns whether the job's tasks are proceeding on this worker and, if not, what they wait for. */
    public WorkerJobState describeState(String job) {
        return lock.callLocked(() -> {
            if (durationEstimator.getRunningCount() > 0 || outcomes.hasUnstoredAttempts()) {
                return WorkerJobState.unblocked(job, true);
            }
            if (readyQueue.isEmpty() || isSuspended()) {
                return WorkerJobState.unblocked(job, false);
            }
            if (ownershipGuard.isMarkedUnconfirmed()) {
                return WorkerJobState.blocked(job, StallCause.KAFKA, "gets no response from Kafka", Duration.ZERO);
            }
            return readyQueue.describeWait(job, clock.getNanos());
        });
    }

    /** Returns the nanoseconds until a task may start: 0 for now, {@code Long.MAX_VALUE} if the state must change first. */
    long getNanosUntilStart(long nowNanos) {
        boolean mayStart = !isSuspended()
                && durationEstimator.getRunningCount() < maxThreads
                && ownershipGuard.isOwnershipConfirmed(nowNanos)
                && outcomes.hasCapacity(durationEstimator.getRunningCount(), nowNanos);
        return mayStart ? readyQueue.getNanosUntilNextTask(nowNanos) : Long.MAX_VALUE;
    }

    InFlightTask startNextTask(long nowNanos) {
        durationEstimator.recordStart(nowNanos);
        return buffer.startNextTask(nowNanos);
    }

    /** Returns the {@code max_threads} of the most recently loaded task's definition. */
    int getMaxThreads() {
        return maxThreads;
    }

    void discardTasks(Predicate<PendingTask> filter) {
        updateAndSignal(() -> buffer.discardTasks(task -> filter.test(task.getTask())));
    }

    int getBufferedCount() {
        return buffer.size();
    }

    boolean hasParkedTasks(DeferralReason reason) {
        return !isSuspended() && readyQueue.hasParkedTasks(reason);
    }

    void wakeParkedTasks(DeferralReason reason) {
        updateAndSignal(() -> readyQueue.wakeParkedTasks(reason, clock.getNanos()));
    }

    /** The tasks become due within a second, in a random order. */
    void returnParkedTasks(DeferralReason reason) {
        updateAndSignal(() -> buffer.takeParkedTasks(reason)
                .forEach(task -> outcomes.addFinishedTask(
                        task,
                        Outcome.deferred(
                                task.getTask(),
                                Duration.ofMillis(
                                        100L * ThreadLocalRandom.current().nextInt(10))),
                        clock.getNanos())));
    }

    void recordHeartbeat(long nowNanos) {
        ownershipGuard.recordHeartbeat(nowNanos);
    }

    boolean isSuspended() {
        return isPaused || isAwaitingRunCheck || isStopping;
    }

    boolean isActive() {
        return !isSuspended() && !ownershipGuard.isMarkedUnconfirmed() && (hasActiveRuns || buffer.size() > 0);
    }

    /** Returns true if the writer should wait for a larger batch: more outcomes are expected and capacity remains. */
    boolean shouldLinger(long nowNanos) {
        return outcomes.hasCapacityToLinger(nowNanos)
                && !isSuspended()
                && (durationEstimator.getRunningCount() > 0 || !readyQueue.isEmpty());
    }

    private boolean mayReassign(long nowNanos) {
        boolean isRateLimited = readyQueue.hasParkedTasks() || nowNanos - lastParkedNanos < RATE_LIMITED_WINDOW_NANOS;
        return !isSuspended() && ownershipGuard.isOwnershipConfirmed(nowNanos) && !isRateLimited;
    }

    void updateAndSignal(Runnable update) {
        lock.runLocked(() -> {
            update.run();
            stateChanged.signalAll();
            if (outcomes.getBatchSize() > 0) {
                outcomeReady.signal();
            }
            if (getNanosUntilStart(clock.getNanos()) != Long.MAX_VALUE) {
                taskReady.signal();
            }
        });
    }
}
