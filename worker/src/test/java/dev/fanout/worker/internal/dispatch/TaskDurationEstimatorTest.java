package dev.fanout.worker.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TaskDurationEstimatorTest {
    private static final int THREADS = 10;

    private final TaskDurationEstimator estimator = new TaskDurationEstimator(THREADS);
    private long now;

    /** Runs one task on each thread, and returns the estimate when they are half done. */
    private double runBatch(Duration duration) {
        IntStream.range(0, THREADS).forEach(thread -> estimator.recordStart(now));
        double midpointEstimate = estimator.estimateTaskSeconds(now + duration.toNanos() / 2);
        now += duration.toNanos();
        IntStream.range(0, THREADS).forEach(thread -> estimator.recordStop(true, now));
        return midpointEstimate;
    }

    @Test
    void estimateMatchesConstantTaskDuration() {
        IntStream.range(0, 100).forEach(unused -> runBatch(Duration.ofMillis(25)));

        assertThat(runBatch(Duration.ofMillis(25))).isBetween(0.024, 0.026);
    }

    @Test
    void shortTaskHistoryDoesNotLowerEstimateForLongTasks() {
        IntStream.range(0, 10_000).forEach(unused -> runBatch(Duration.ofNanos(20_000)));

        assertThat(runBatch(Duration.ofSeconds(5))).isEqualTo(2.5);
        assertThat(estimator.estimateTaskSeconds(now)).isBetween(4.9, 5.1);
        assertThat(runBatch(Duration.ofSeconds(5))).isBetween(4.9, 5.1);
    }

    @Test
    void microsecondTaskHistoryDecaysWithinSeconds() {
        IntStream.range(0, 10_000).forEach(unused -> runBatch(Duration.ofNanos(20_000)));
        IntStream.range(0, 120).forEach(unused -> runBatch(Duration.ofMillis(25)));

        assertThat(estimator.estimateTaskSeconds(now)).isBetween(0.018, 0.026);
    }
}
