package dev.fanout.worker.internal.dispatch;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Limits the number of a job's tasks that are started but not stored, which is the number that a crash would repeat.
 * The limit is 1.5 times the thread count, or 2 times while store latency is high. For short tasks it rises to the
 * smaller of the finished count and the stored count in the last 100 ms.
 */
final class InFlightLimiter {
    static final int SHORT_TASK_MILLIS = 25;

    private static final long SLIDING_WINDOW_NANOS = Duration.ofMillis(100).toNanos();

    /** Above this transaction latency, the minimum limit would leave threads idle. */
    private static final long SLOW_STORE_NANOS =
            Duration.ofMillis(SHORT_TASK_MILLIS).toNanos() / 5;

    /**
     * A transaction costs about as much as 30 rows, so the writer lingers for this multiple of the average transaction
     * latency. The linger time is negligible while the database is fast, and grows with its load.
     */
    private static final int LINGER_MULTIPLIER = 4;

    private static final long MAX_LINGER_NANOS = LINGER_MULTIPLIER * SLOW_STORE_NANOS;

    /** Counts the events in the last {@code SLIDING_WINDOW_NANOS}. */
    private static final class SlidingWindowCounter {
        private final Deque<Long> timestamps = new ArrayDeque<>();

        void recordEvent(long nowNanos) {
            timestamps.add(nowNanos);
        }

        int countEvents(long nowNanos) {
            while (!timestamps.isEmpty() && nowNanos - timestamps.element() > SLIDING_WINDOW_NANOS) {
                timestamps.remove();
            }
            return timestamps.size();
        }
    }

    private final int threads;
    private final SlidingWindowCounter finishedCounter = new SlidingWindowCounter();
    private final SlidingWindowCounter storedCounter = new SlidingWindowCounter();
    private long averageStoreNanos;

    InFlightLimiter(int threads) {
        this.threads = threads;
    }

    /**
     * Adds a transaction duration to the moving average. {@code nanos} is capped to limit the effect of
     * outliers.
     */
    void recordStoreDuration(long nanos) {
        averageStoreNanos += (Math.min(nanos, MAX_LINGER_NANOS) - averageStoreNanos) / 8;
    }

    void recordFinishedTask(int taskMillis, long nowNanos) {
        if (taskMillis < SHORT_TASK_MILLIS) {
            finishedCounter.recordEvent(nowNanos);
        }
    }

    void recordStoredTask(int taskMillis, long nowNanos) {
        if (taskMillis < SHORT_TASK_MILLIS) {
            storedCounter.recordEvent(nowNanos);
        }
    }

    int getLimit(long nowNanos) {
        int minLimit = threads + (averageStoreNanos > SLOW_STORE_NANOS ? threads : (threads + 1) / 2);
        return Math.max(minLimit, Math.min(finishedCounter.countEvents(nowNanos), storedCounter.countEvents(nowNanos)));
    }

    /**
     * Returns true if the limit allows a second batch of size {@code outcomeCount} to finish while the first
     * is stored.
     */
    boolean hasCapacityToLinger(int outcomeCount, long nowNanos) {
        return 2 * outcomeCount < getLimit(nowNanos) - threads;
    }

    Duration getMaxLinger() {
        return Duration.ofNanos(Math.min(MAX_LINGER_NANOS, LINGER_MULTIPLIER * averageStoreNanos));
    }
}
