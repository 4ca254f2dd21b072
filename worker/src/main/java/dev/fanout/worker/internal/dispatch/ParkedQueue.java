package dev.fanout.worker.internal.dispatch;

import dev.fanout.worker.internal.deferral.Deferral;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tasks that are parked for one reason, oldest first. They occupy no thread. */
final class ParkedQueue {
    /** A shorter wait costs less than a round trip through the store and Kafka. */
    private static final long MIN_EVICTION_WAIT_NANOS = Duration.ofSeconds(5).toNanos();

    /** Bounds the rate at which evicted tasks return to a host that is still unavailable. */
    private static final long MIN_RETURN_INTERVAL_NANOS = Duration.ofMillis(1).toNanos();

    /** The age of the first task may include a pause, so it is trusted only up to this value. */
    private static final long MAX_AGE_ESTIMATE_NANOS = Duration.ofSeconds(30).toNanos();

    /** Tasks that have been taken before, or are in a redirect chain. */
    private final Deque<InFlightTask> resumedTasks = new ArrayDeque<>();

    private final UrgentLane urgentLane = new UrgentLane();
    private final Deque<InFlightTask> tasks = new ArrayDeque<>();
    long parkedUntilNanos;
    private @Nullable Duration returnInterval;

    /** A previously parked or redirected task goes to the head of the queue, so that the oldest tasks run first. */
    void addTask(InFlightTask task, Deferral deferral, long nowNanos) {
        if (task.wasParked() || deferral.resumePoint() != null) {
            resumedTasks.addFirst(task);
        } else if (task.isUrgent()) {
            urgentLane.tasks.addLast(task);
        } else {
            tasks.addLast(task);
        }
        task.markParked(deferral);
        parkedUntilNanos = nowNanos + deferral.delay().toNanos();
        returnInterval = deferral.returnInterval();
    }

    /**
     * Returns true if the last task may go back to the store, and would wait long. The first task stays, to report the
     * wait.
     */
    boolean canEvictTask(long nowNanos) {
        return returnInterval != null
                && size() > 1
                && !tasks.isEmpty()
                && estimateWaitNanos(nowNanos) > MIN_EVICTION_WAIT_NANOS;
    }

    /** The time that the first task has waited so far is the estimate for a concurrency limit. */
    long estimateWaitNanos(long nowNanos) {
        return Math.max(
                Math.min(
                        nowNanos
                                - Objects.requireNonNullElseGet(resumedTasks.peek(), tasks::getFirst)
                                        .getLoadedAtNanos(),
                        MAX_AGE_ESTIMATE_NANOS),
                Math.max(0, parkedUntilNanos - nowNanos) + getReturnIntervalNanos() * size() / 2);
    }

    long getReturnIntervalNanos() {
        return Math.max(MIN_RETURN_INTERVAL_NANOS, returnInterval == null ? 0 : returnInterval.toNanos());
    }

    int size() {
        return resumedTasks.size() + urgentLane.tasks.size() + tasks.size();
    }

    int getUrgentCount() {
        return urgentLane.tasks.size();
    }

    void promoteTask(InFlightTask task) {
        if (tasks.removeLastOccurrence(task)) {
            urgentLane.tasks.add(task);
        }
    }

    InFlightTask takeNextTask() {
        return resumedTasks.isEmpty()
                ? Objects.requireNonNullElseGet(urgentLane.pollTask(!tasks.isEmpty()), tasks::remove)
                : resumedTasks.remove();
    }

    InFlightTask takeLastTask() {
        return tasks.removeLast();
    }

    void removeMatching(Predicate<InFlightTask> filter) {
        Stream.of(resumedTasks, urgentLane.tasks, tasks).forEach(queue -> queue.removeIf(filter));
    }
}
