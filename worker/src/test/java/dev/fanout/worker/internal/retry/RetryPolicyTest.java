package dev.fanout.worker.internal.retry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.model.AttemptPolicy;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.TestTasks;
import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryPolicyTest {
    private static final Failure TRANSIENT_FAILURE = Failure.retryable(ErrorCode.NETWORK, "reset");
    private static final PendingTask NEW_TASK = TestTasks.createPendingTask(1, 0);

    @Property(seed = "1")
    void backoffDoublesWithJitterUpToFiveMinutes(
            @ForAll @IntRange(min = 1, max = 10_000) int attempt, @ForAll @IntRange(max = 100) int jitter) {
        double seconds = (double) RetryPolicy.computeBackoff(AttemptPolicy.DEFAULT.backoff(), attempt, jitter / 100.0)
                        .toMillis()
                / 1000;

        double doubled = Math.pow(2, attempt);
        assertThat(seconds).isBetween(Math.min(doubled, 240), Math.min(doubled * 1.25, 300));
    }

    @ParameterizedTest
    @CsvSource({"0,RETRY", "1,RETRY", "2,DEAD"})
    void transientFailureIsRetriedUntilLastAttempt(int usedAttemptCount, Outcome.Kind expectedKind) {
        assertThat(RetryPolicy.decideOutcome(TestTasks.createPendingTask(1, usedAttemptCount), TRANSIENT_FAILURE, 0)
                        .kind())
                .isEqualTo(expectedKind);
    }

    @Test
    void permanentFailureIsNotRetried() {
        assertThat(RetryPolicy.decideOutcome(NEW_TASK, Failure.permanent(ErrorCode.HANDLER, "invalid"), 0)
                        .kind())
                .isEqualTo(Outcome.Kind.DEAD);
    }

    @ParameterizedTest
    @CsvSource({"PT1S,PT2S,PT2.5S", "PT1M,PT1M,PT1M"})
    void retryAfterHeaderNeverShortensBackoff(Duration requested, Duration min, Duration max) {
        assertThat(RetryPolicy.decideWithMinDelay(NEW_TASK, TRANSIENT_FAILURE, requested, 0)
                        .dueIn())
                .isBetween(min, max);
    }

    @ParameterizedTest
    @CsvSource({"PT1S,PT1S", "-PT1S,PT0S", "P365D,P30D"})
    void handlerDelayReplacesBackoffUpToThirtyDays(Duration requested, Duration expected) {
        assertThat(RetryPolicy.decideWithExactDelay(NEW_TASK, TRANSIENT_FAILURE, requested, 0)
                        .dueIn())
                .isEqualTo(expected);
    }
}
