package dev.fanout.worker.internal.dispatch;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import org.jspecify.annotations.Nullable;

/**
 * A buffered task message, from the poll that returned it until its outcome is stored or it is discarded. It changes only
 * under the {@link DispatchLock}; a thread that has taken it from its {@link JobQueue} may read it without the lock.
 */
public final class InFlightTask {
    enum State {
        /** The message is buffered, and its task is being read from the database. */
        LOADING,
        READY,
        RUNNING,
        /** It waits for a {@link DeferralReason}, and occupies no thread. */
        PARKED,
        /** It has an outcome that is not stored yet. */
        FINISHED,
        /** Its partition is being revoked. It will not start, but it still blocks the offset commit. */
        REVOKED,
        /** It has left the buffer, and the offset commit may advance past it. */
        RELEASED;

        boolean canTransitionTo(State target) {
            return switch (this) {
                case LOADING -> target == READY || target == RELEASED;
                case READY -> target == RUNNING || target == FINISHED || target == REVOKED || target == RELEASED;
                case RUNNING -> target == FINISHED || target == PARKED || target == REVOKED;
                case PARKED -> target == RUNNING || target == FINISHED || target == REVOKED || target == RELEASED;
                case FINISHED, REVOKED -> target == RELEASED;
                case RELEASED -> false;
            };
        }
    }

    private static final long NO_OFFSET = -1;

    private final int partition;
    private long offset;
    private boolean isUrgent;
    private final TaskMessage message;
    private State state = State.LOADING;
    private @Nullable PendingTask task;
    private long loadedAtNanos;
    private boolean isCrashTracked;
    private @Nullable Deferral lastDeferral;
    private int isolationTimeoutCount;
    private @Nullable Outcome outcome;

    public InFlightTask(int partition, long offset, TaskMessage message) {
        this.partition = partition;
        this.offset = offset;
        this.message = message;
    }

    /** Creates a task that was read from the store ahead of its message. */
    public static InFlightTask createUrgent(int partition, TaskMessage message) {
        InFlightTask task = new InFlightTask(partition, NO_OFFSET, message);
        task.isUrgent = true;
        return task;
    }

    /** Combines this task with {@code duplicate}, which has its message or its urgency. */
    void mergeDuplicate(InFlightTask duplicate) {
        offset = hasOffset() ? offset : duplicate.offset;
        isUrgent |= duplicate.isUrgent;
    }

    boolean hasOffset() {
        return offset != NO_OFFSET;
    }

    boolean isUrgent() {
        return isUrgent;
    }

    void transitionTo(State target) {
        if (!state.canTransitionTo(target)) {
            throw new IllegalStateException("task " + message.task() + " cannot go from " + state + " to " + target);
        }
        state = target;
        // An idle thread still references its last task, and must not retain that task's output.
        outcome = null;
    }

    void markLoaded(PendingTask loadedTask, long nowNanos) {
        transitionTo(State.READY);
        task = loadedTask;
        loadedAtNanos = nowNanos;
    }

    void markRunning(boolean shouldTrackCrash) {
        transitionTo(State.RUNNING);
        isCrashTracked = shouldTrackCrash;
    }

    void markParked(Deferral deferral) {
        transitionTo(State.PARKED);
        lastDeferral = deferral;
        isolationTimeoutCount += deferral.reason() instanceof DeferralReason.Isolation ? 1 : 0;
    }

    void markFinished(Outcome taskOutcome) {
        transitionTo(State.FINISHED);
        outcome = taskOutcome;
    }

    public int getPartition() {
        return partition;
    }

    long getOffset() {
        return offset;
    }

    public TaskMessage getMessage() {
        return message;
    }

    public PendingTask getTask() {
        return requireNonNull(task);
    }

    long getLoadedAtNanos() {
        return loadedAtNanos;
    }

    boolean wasLoadedBefore(long nanos) {
        return loadedAtNanos - nanos < 0;
    }

    /** Returns whether the task's start is recorded in the database: see {@code PoisonTaskDetector}. */
    public boolean isCrashTracked() {
        return isCrashTracked;
    }

    boolean isStarted() {
        return state == State.RUNNING || state == State.FINISHED;
    }

    boolean wasParked() {
        return lastDeferral != null;
    }

    public Deferral.@Nullable ResumePoint getResumePoint() {
        return lastDeferral == null ? null : lastDeferral.resumePoint();
    }

    /** Returns the number of times that the task timed out waiting to run in isolation. */
    public int getIsolationTimeoutCount() {
        return isolationTimeoutCount;
    }

    public Outcome getOutcome() {
        return requireNonNull(outcome);
    }
}
