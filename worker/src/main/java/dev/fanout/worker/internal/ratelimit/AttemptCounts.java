package dev.fanout.worker.internal.ratelimit;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import org.jspecify.annotations.Nullable;

/**
 * The results of consecutive attempts on one resource. Only a task's first attempt counts as a failure, so that tasks
 * that always fail count once.
 *
 * @param successCount the attempts that the resource has answered, even if their tasks failed for another reason
 * @param consecutiveFailureCount the failures since the last success
 * @param hasRecovered whether an attempt that started while the circuit was open has succeeded
 */
record AttemptCounts(
        int successCount,
        int throttledCount,
        int overloadedCount,
        int consecutiveFailureCount,
        boolean hasRecovered,
        @Nullable Failure lastFailure) {

    static AttemptCounts ofSuccess(boolean wasCircuitOpen) {
        return new AttemptCounts(1, 0, 0, 0, wasCircuitOpen, null);
    }

    static AttemptCounts ofFailure(Failure failure, boolean isFirstAttempt) {
        int count = isFirstAttempt ? 1 : 0;
        return new AttemptCounts(
                0,
                failure.code() == ErrorCode.THROTTLED ? count : 0,
                failure.code() == ErrorCode.OVERLOADED ? count : 0,
                count,
                false,
                failure);
    }

    AttemptCounts append(AttemptCounts later) {
        return new AttemptCounts(
                successCount + later.successCount,
                throttledCount + later.throttledCount,
                overloadedCount + later.overloadedCount,
                later.continueFailureCount(consecutiveFailureCount),
                hasRecovered || later.hasRecovered,
                later.lastFailure == null ? lastFailure : later.lastFailure);
    }

    /** Returns the number of consecutive failures, given that {@code earlierCount} failures preceded these attempts. */
    int continueFailureCount(int earlierCount) {
        return consecutiveFailureCount + (successCount > 0 ? 0 : earlierCount);
    }
}
