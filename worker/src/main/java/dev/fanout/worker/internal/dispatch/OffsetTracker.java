package dev.fanout.worker.internal.dispatch;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tracks one job's buffered task messages by partition, to compute the committable offsets. */
final class OffsetTracker {
    private record Key(long runId, long taskId, int generation) {
        static Key of(InFlightTask inFlightTask) {
            return new Key(
                    inFlightTask.getMessage().run(),
                    inFlightTask.getMessage().task(),
                    inFlightTask.getMessage().generation());
        }
    }

    private final Map<Key, InFlightTask> tasksByKey = new HashMap<>();

    /** Each set is in insertion order, which is also offset order. */
    private final Map<Integer, Set<InFlightTask>> byPartition = new HashMap<>();

    /**
     * Returns the buffered task with the same message, which then blocks the offset commit for both, or else
     * {@code inFlightTask}.
     */
    InFlightTask add(InFlightTask inFlightTask) {
        InFlightTask buffered = tasksByKey.computeIfAbsent(Key.of(inFlightTask), unused -> inFlightTask);
        buffered.mergeDuplicate(inFlightTask);
        if (inFlightTask.hasOffset()) {
            byPartition
                    .computeIfAbsent(buffered.getPartition(), unused -> new LinkedHashSet<>())
                    .add(buffered);
        }
        return buffered;
    }

    void remove(InFlightTask inFlightTask) {
        tasksByKey.remove(Key.of(inFlightTask));
        Set<InFlightTask> partitionTasks = byPartition.get(inFlightTask.getPartition());
        if (partitionTasks != null) {
            partitionTasks.remove(inFlightTask);
        }
    }

    int size() {
        return tasksByKey.size();
    }

    /**
     * Returns the offset of the first buffered message of {@code partition}, or {@code position} if there
     * is none.
     */
    long getCommittableOffset(int partition, long position) {
        Iterator<InFlightTask> bufferedTasks =
                byPartition.getOrDefault(partition, Set.of()).iterator();
        return bufferedTasks.hasNext() ? Math.min(bufferedTasks.next().getOffset(), position) : position;
    }

    Stream<InFlightTask> streamTasks() {
        return tasksByKey.values().stream();
    }
}
