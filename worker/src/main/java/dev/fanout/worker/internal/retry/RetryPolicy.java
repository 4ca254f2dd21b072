package dev.fanout.worker.internal.retry;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.model.Step;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;

/** Decides whether a failed attempt is retried, and after which delay. It does no I/O. */
public final class RetryPolicy {
    private static final Duration MAX_BACKOFF = Duration.ofMinutes(5);
    private static final Duration MAX_REQUESTED_DELAY = Duration.ofDays(30);

    private RetryPolicy() {}

    /** Returns a retry after the step's backoff, or a dead task if the failure is permanent or no attempt is left. */
    public static Outcome decideOutcome(PendingTask task, Failure failure, int millis) {
        return decideOutcome(task, failure, backoff -> backoff, millis);
    }

    /** For a response with Retry-After: the delay is the greater of {@code minDelay} and the backoff. */
    public static Outcome decideWithMinDelay(PendingTask task, Failure failure, Duration minDelay, int millis) {
        return decideOutcome(task, failure, backoff -> limitDelay(Collections.max(List.of(minDelay, backoff))), millis);
    }

    /** For a handler that requests a delay: {@code delay} replaces the backoff. */
    public static Outcome decideWithExactDelay(PendingTask task, Failure failure, Duration delay, int millis) {
        return decideOutcome(task, failure, backoff -> limitDelay(delay), millis);
    }

    private static Outcome decideOutcome(
            PendingTask task, Failure failure, UnaryOperator<Duration> backoffToDelay, int millis) {
        Step step = task.run().steps().findStep(task.step());
        int attempt = task.attempts() + 1;
        if (!failure.isRetryable() || step == null || attempt >= step.policy().attempts()) {
            return Outcome.dead(task, failure, millis);
        }
        Duration backoff = computeBackoff(
                step.policy().backoff(), attempt, ThreadLocalRandom.current().nextDouble());
        return Outcome.retry(task, failure, backoffToDelay.apply(backoff), millis);
    }

    /**
     * Returns the delay after a failed attempt. It doubles up to five minutes, or equals {@code initialBackoff} if longer.
     *
     * @param jitter from 0 to 1; adds up to 25%, so that tasks that failed together do not retry together
     */
    static Duration computeBackoff(Duration initialBackoff, int attempt, double jitter) {
        double initialMillis = (double) initialBackoff.toMillis();
        double exponentialMillis = initialMillis * Math.pow(2, Math.min(attempt - 1, 40));
        double maxBaseMillis = Math.max((double) MAX_BACKOFF.toMillis(), initialMillis) / 1.25;
        return Duration.ofMillis(
                (long) Math.max(initialMillis, Math.min(exponentialMillis, maxBaseMillis) * (1 + jitter / 4)));
    }

    private static Duration limitDelay(Duration delay) {
        return delay.isNegative() ? Duration.ZERO : Collections.min(List.of(delay, MAX_REQUESTED_DELAY));
    }
}
