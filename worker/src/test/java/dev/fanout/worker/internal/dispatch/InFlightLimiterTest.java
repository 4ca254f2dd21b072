package dev.fanout.worker.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class InFlightLimiterTest {
    @Test
    void shortTaskLimitIsMinimumOfFinishedAndStoredCountsInLast100Millis() {
        InFlightLimiter limiter = new InFlightLimiter(10);
        IntStream.range(0, 500).forEach(task -> limiter.recordFinishedTask(1, task < 400 ? 0 : 40_000_000));
        IntStream.range(0, 300).forEach(task -> limiter.recordStoredTask(1, 50_000_000));

        assertThat(LongStream.of(60, 120, 200).mapToInt(millis -> limiter.getLimit(millis * 1_000_000)))
                .containsExactly(300, 100, 15);
    }

    @Test
    void limitAndLingerIncreaseOnlyWhileStoreLatencyStaysHigh() {
        InFlightLimiter limiter = new InFlightLimiter(10);
        recordStoreDurations(limiter, 1, 100);
        assertThat(limiter.getMaxLinger()).isBetween(Duration.ofMillis(3), Duration.ofMillis(4));
        recordStoreDurations(limiter, 40_000, 1);
        assertThat(limiter.getLimit(0)).as("after one outage").isEqualTo(15);

        recordStoreDurations(limiter, 1_000, 3);
        assertThat(limiter.getLimit(0)).isEqualTo(20);
        assertThat(limiter.getMaxLinger()).isEqualTo(Duration.ofMillis(20));

        recordStoreDurations(limiter, 1, 10);
        assertThat(limiter.getLimit(0)).isEqualTo(15);
    }

    private static void recordStoreDurations(InFlightLimiter limiter, long millis, int repetitions) {
        IntStream.range(0, repetitions).forEach(iteration -> limiter.recordStoreDuration(millis * 1_000_000));
    }
}
