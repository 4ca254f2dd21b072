package dev.fanout.dsl.step;

import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.model.Step;

/** The maximum size of one evaluation. */
public enum RowLimit {
    /** The rows of outer steps count as evaluated but create no task, so a plan may evaluate twice the limit. */
    RUN(100_000_000, 200_000_000, "tasks per run"),
    TASK(1_000_000, 1_000_000, "rows per task");

    private final long maxCount;
    private final long maxEvaluatedCount;
    private final String unit;

    RowLimit(long maxCount, long maxEvaluatedCount, String unit) {
        this.maxCount = maxCount;
        this.maxEvaluatedCount = maxEvaluatedCount;
        this.unit = unit;
    }

    public long getMaxCount() {
        return maxCount;
    }

    void checkProjectedCount(Step step, double rowCount) {
        if (rowCount > (double) maxCount) {
            throw newException(step);
        }
    }

    void checkEvaluatedCount(Step step, long rowCount) {
        if (rowCount > maxEvaluatedCount) {
            throw newException(step);
        }
    }

    /** A row emits at most two entries, and a page two more. */
    void checkEntryCount(Step step, long entryCount) {
        if (entryCount > 2 * maxEvaluatedCount + 2) {
            throw newException(step);
        }
    }

    private LimitException newException(Step step) {
        return new LimitException("step " + step.name(), maxCount, unit);
    }
}
