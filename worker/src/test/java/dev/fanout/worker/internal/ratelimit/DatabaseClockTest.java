package dev.fanout.worker.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class DatabaseClockTest {
    private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");

    private final DatabaseClock clock = new DatabaseClock();

    private long estimateAgeMillis(long databaseMillis, long localMillis) {
        return Math.round((double) clock.estimateAge(START.plusMillis(databaseMillis), localMillis * 1_000_000)
                        .toNanos()
                / 1e6);
    }

    @Test
    void ageIsDelayBeyondFastestResponse() {
        assertThat(estimateAgeMillis(0, 5)).isZero();
        assertThat(estimateAgeMillis(20, 21)).isZero();
        assertThat(estimateAgeMillis(40, 49)).isEqualTo(8);
    }

    @Test
    void clockThatWasSetBecomesReference() {
        estimateAgeMillis(60_000, 0);

        assertThat(estimateAgeMillis(0, 20)).isZero();
        assertThat(estimateAgeMillis(20, 43)).isEqualTo(3);
    }
}
