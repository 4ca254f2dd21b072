package dev.fanout.worker.internal.dispatch;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Urgent tasks, which go ahead of normal ones except for every tenth start. */
final class UrgentLane {
    private static final int MAX_CONSECUTIVE_STARTS = 9;

    final Deque<InFlightTask> tasks = new ArrayDeque<>();
    private int consecutiveStartCount;

    /** Removes and returns the next urgent task, or returns null if a normal task is next. */
    @Nullable
    InFlightTask pollTask(boolean hasNormalTask) {
        if (tasks.isEmpty() || (hasNormalTask && consecutiveStartCount >= MAX_CONSECUTIVE_STARTS)) {
            consecutiveStartCount = 0;
            return null;
        }
        consecutiveStartCount = Math.min(consecutiveStartCount + 1, MAX_CONSECUTIVE_STARTS);
        return tasks.remove();
    }
}
