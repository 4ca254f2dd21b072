package dev.fanout.worker.internal.dispatch;

import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.run.RunContext;
import dev.fanout.worker.internal.deferral.Deferral;
import dev.fanout.worker.internal.deferral.DeferralReason;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A job's unstarted tasks. Partitions are served round-robin, so that all advance evenly. */
final class ReadyQueue {
    /** A parked task that goes back to the store. */
    record Eviction(InFlightTask task, Duration dueIn) {}

    private record ReturnKey(DeferralReason reason, RunContext.Key run) {}

    private final Map<Integer, Deque<InFlightTask>> byPartition = new HashMap<>();
    private final Deque<Deque<InFlightTask>> roundRobinQueues = new ArrayDeque<>();
    private final UrgentLane urgentLane = new UrgentLane();
    private final Map<DeferralReason, ParkedQueue> byReason = new HashMap<>();

    /** When the last evicted task of a run returns. Later evictions are due after it. */
    private final Map<ReturnKey, Long> lastReturnNanosByKey = new HashMap<>();

    void add(InFlightTask inFlightTask) {
        if (inFlightTask.isUrgent()) {
            urgentLane.tasks.add(inFlightTask);
            return;
        }
        Deque<InFlightTask> queue =
                byPartition.computeIfAbsent(inFlightTask.getPartition(), unused -> new ArrayDeque<>());
        if (queue.isEmpty()) {
            roundRobinQueues.add(queue);
        }
        queue.add(inFlightTask);
    }

    /** Returns the number of ready tasks in {@code partition}, excluding parked tasks. */
    int getReadyCount(int partition) {
        Deque<InFlightTask> queue = byPartition.get(partition);
        return queue == null ? 0 : queue.size();
    }

    /** Moves a task that has become urgent ahead, if it is waiting here. */
    void promoteTask(InFlightTask task) {
        Deque<InFlightTask> queue = byPartition.get(task.getPartition());
        if (queue != null && queue.removeLastOccurrence(task)) {
            roundRobinQueues.removeIf(Deque::isEmpty);
            urgentLane.tasks.add(task);
        } else {
            byReason.values().forEach(parkedQueue -> parkedQueue.promoteTask(task));
        }
    }

    int getUrgentCount() {
        return urgentLane.tasks.size()
                + byReason.values().stream()
                        .mapToInt(ParkedQueue::getUrgentCount)
                        .sum();
    }

    private int getParkedCount() {
        return byReason.values().stream().mapToInt(ParkedQueue::size).sum();
    }

    int size() {
        return roundRobinQueues.stream().mapToInt(Deque::size).sum() + urgentLane.tasks.size() + getParkedCount();
    }

    private boolean hasReadyTask() {
        return !roundRobinQueues.isEmpty() || !urgentLane.tasks.isEmpty();
    }

    boolean isEmpty() {
        return !hasReadyTask() && byReason.isEmpty();
    }

    boolean hasParkedTasks() {
        return !byReason.isEmpty();
    }

    boolean hasParkedTasks(DeferralReason reason) {
        return byReason.containsKey(reason);
    }

    Set<DeferralReason> getParkedReasons() {
        return byReason.keySet();
    }

    int countReadyTasks(Predicate<InFlightTask> filter) {
        return (int)
                roundRobinQueues.stream().flatMap(Deque::stream).filter(filter).count();
    }

    /**
     * Removes up to {@code maxCount} tasks that match {@code filter} from the queue tails, longest queue
     * first.
     */
    List<InFlightTask> takeLastTasks(int maxCount, Predicate<InFlightTask> filter) {
        List<InFlightTask> taken = new ArrayList<>();
        for (Deque<InFlightTask> queue : roundRobinQueues.stream()
                .sorted(Comparator.comparingInt(queue -> -queue.size()))
                .toList()) {
            for (Iterator<InFlightTask> iterator = queue.descendingIterator();
                    iterator.hasNext() && taken.size() < maxCount; ) {
                InFlightTask inFlightTask = iterator.next();
                if (filter.test(inFlightTask)) {
                    iterator.remove();
                    taken.add(inFlightTask);
                }
            }
        }
        roundRobinQueues.removeIf(Deque::isEmpty);
        return taken;
    }

    void parkTask(InFlightTask inFlightTask, Deferral deferral, long nowNanos) {
        byReason.computeIfAbsent(deferral.reason(), unused -> new ParkedQueue())
                .addTask(inFlightTask, deferral, nowNanos);
    }

    /**
     * Removes tasks that would wait long from the longest parked queues, until at most {@code maxParkedCount} are
     * parked.
     */
    List<Eviction> evictParkedTasks(int maxParkedCount, long nowNanos) {
        List<Eviction> evictions = new ArrayList<>();
        for (int count = getParkedCount(); count > maxParkedCount; count--) {
            Optional<Map.Entry<DeferralReason, ParkedQueue>> longest = byReason.entrySet().stream()
                    .filter(entry -> entry.getValue().canEvictTask(nowNanos))
                    .max(Comparator.comparingInt(entry -> entry.getValue().size()));
            if (longest.isEmpty()) {
                break;
            }
            evictions.add(evictLastTask(longest.get().getKey(), longest.get().getValue(), nowNanos));
        }
        return evictions;
    }

    private Eviction evictLastTask(DeferralReason reason, ParkedQueue queue, long nowNanos) {
        long earliestReturnNanos = nowNanos + queue.estimateWaitNanos(nowNanos);
        InFlightTask task = queue.takeLastTask();
        lastReturnNanosByKey.values().removeIf(returnNanos -> returnNanos - nowNanos < 0);
        long returnNanos = lastReturnNanosByKey.merge(
                new ReturnKey(reason, task.getTask().run().getKey()),
                earliestReturnNanos,
                (last, earliest) -> Math.max(last + queue.getReturnIntervalNanos(), earliest));
        // Rounding down by up to a sixteenth lets tasks share an outbox entry.
        long dueInMillis = (returnNanos - nowNanos) / 1_000_000;
        return new Eviction(task, Duration.ofMillis(dueInMillis - dueInMillis % Long.highestOneBit(dueInMillis / 16)));
    }

    List<InFlightTask> takeParkedTasks(DeferralReason reason) {
        ParkedQueue parkedQueue = byReason.remove(reason);
        return parkedQueue == null
                ? List.of()
                : Stream.generate(parkedQueue::takeNextTask)
                        .limit(parkedQueue.size())
                        .toList();
    }

    void wakeParkedTasks(DeferralReason reason, long nowNanos) {
        ParkedQueue parkedQueue = byReason.get(reason);
        if (parkedQueue != null) {
            parkedQueue.parkedUntilNanos = nowNanos;
        }
    }

    /**
     * Returns the nanoseconds until {@link #takeNextTask} has a task: 0 if one is ready, {@code Long.MAX_VALUE} if
     * empty.
     */
    long getNanosUntilNextTask(long nowNanos) {
        if (hasReadyTask()) {
            return 0;
        }
        long minNanos = Long.MAX_VALUE;
        for (ParkedQueue parkedQueue : byReason.values()) {
            minNanos = Math.min(minNanos, Math.max(0, parkedQueue.parkedUntilNanos - nowNanos));
        }
        return minNanos;
    }

    InFlightTask takeNextTask(long nowNanos) {
        for (Iterator<ParkedQueue> parkedQueues = byReason.values().iterator(); parkedQueues.hasNext(); ) {
            ParkedQueue parkedQueue = parkedQueues.next();
            if (parkedQueue.parkedUntilNanos - nowNanos <= 0) {
                if (parkedQueue.size() == 1) {
                    parkedQueues.remove();
                }
                return parkedQueue.takeNextTask();
            }
        }
        InFlightTask urgentTask = urgentLane.pollTask(!roundRobinQueues.isEmpty());
        if (urgentTask != null) {
            return urgentTask;
        }
        Deque<InFlightTask> queue = roundRobinQueues.remove();
        if (queue.size() > 1) {
            roundRobinQueues.add(queue);
        }
        return queue.remove();
    }

    /** Removes and returns the tasks that match {@code filter}. */
    List<InFlightTask> removeMatching(Predicate<InFlightTask> filter) {
        List<InFlightTask> removed = new ArrayList<>();
        Predicate<InFlightTask> collectIfMatching =
                inFlightTask -> filter.test(inFlightTask) && removed.add(inFlightTask);
        roundRobinQueues.forEach(queue -> queue.removeIf(collectIfMatching));
        roundRobinQueues.removeIf(Deque::isEmpty);
        urgentLane.tasks.removeIf(collectIfMatching);
        byReason.values().forEach(parkedQueue -> parkedQueue.removeMatching(collectIfMatching));
        byReason.values().removeIf(parkedQueue -> parkedQueue.size() == 0);
        return removed;
    }

    /** Returns why none of the queued tasks of {@code job} is running. The queue must not be empty. */
    WorkerJobState describeWait(String job, long nowNanos) {
        return getNanosUntilNextTask(nowNanos) == 0
                ? WorkerJobState.blocked(
                        job,
                        StallCause.THREADS,
                        "has no free thread, because other jobs' tasks are running",
                        Duration.ZERO)
                : getParkedReasons().stream()
                        .map(reason -> reason.describeState(job))
                        .max(Comparator.comparing(WorkerJobState::isWorking))
                        .orElseThrow();
    }
}
