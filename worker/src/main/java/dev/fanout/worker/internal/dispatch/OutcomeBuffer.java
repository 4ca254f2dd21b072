package dev.fanout.worker.internal.dispatch;

import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.heap.HeapBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One job's outcomes that are not stored yet. Bounds their number and size, and decides when a batch is complete. */
final class OutcomeBuffer {
    private static final long MAX_UNSTORED_BYTES = 16 << 20;

    private final InFlightLimiter limiter;
    private List<InFlightTask> nextBatch = new ArrayList<>();

    /** Excludes reassignments and deferrals, which a crash does not repeat. */
    private int unstoredAttemptCount;

    private long unstoredBytes;

    private final HeapBudget.Account heapAccount;

    OutcomeBuffer(int threads, HeapBudget.Account heapAccount) {
        this.heapAccount = heapAccount;
        this.limiter = new InFlightLimiter(threads);
    }

    void addFinishedTask(InFlightTask task, Outcome outcome, long nowNanos) {
        task.markFinished(outcome);
        nextBatch.add(task);
        countBytes(outcome.estimateBytes());
        if (outcome.kind().consumesAttempt()) {
            unstoredAttemptCount++;
            limiter.recordFinishedTask(outcome.millis(), nowNanos);
        }
    }

    /** Returns true if one more task may start beside {@code runningCount} others. */
    boolean hasCapacity(int runningCount, long nowNanos) {
        return runningCount + unstoredAttemptCount < limiter.getLimit(nowNanos) && unstoredBytes < MAX_UNSTORED_BYTES;
    }

    int getBatchSize() {
        return nextBatch.size();
    }

    boolean hasCapacityToLinger(long nowNanos) {
        return limiter.hasCapacityToLinger(nextBatch.size(), nowNanos) && unstoredBytes < MAX_UNSTORED_BYTES / 4;
    }

    Duration getMaxLinger() {
        return limiter.getMaxLinger();
    }

    List<InFlightTask> takeBatch() {
        List<InFlightTask> batch = nextBatch;
        nextBatch = new ArrayList<>();
        return batch;
    }

    void recordStoredTasks(List<InFlightTask> tasks, long transactionNanos, long nowNanos) {
        limiter.recordStoreDuration(transactionNanos);
        for (InFlightTask task : tasks) {
            Outcome outcome = task.getOutcome();
            countBytes(-outcome.estimateBytes());
            if (outcome.kind().consumesAttempt()) {
                unstoredAttemptCount--;
                limiter.recordStoredTask(outcome.millis(), nowNanos);
            }
        }
    }

    private void countBytes(long bytes) {
        unstoredBytes += bytes;
        if (Math.abs(bytes) >= HeapBudget.MIN_COUNTED_BYTES) {
            heapAccount.addBytes(bytes);
        }
    }

    boolean hasUnstoredAttempts() {
        return unstoredAttemptCount > 0;
    }
}
