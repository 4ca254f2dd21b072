package dev.fanout.worker.internal.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.worker.internal.SettableClock;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AttemptTest {
    private final SettableClock clock = new SettableClock();
    private final Attempt attempt = new Attempt(clock);

    @BeforeEach
    void startTimer() {
        clock.advanceTime(Duration.ofMinutes(1));
        attempt.startTimer(Duration.ofSeconds(2));
    }

    @Test
    void timeBeforeTimerStartDoesNotCount() {
        clock.advanceTime(Duration.ofSeconds(2));

        assertThat(attempt.expireIfOverdue()).isFalse();
        assertThat(attempt.getElapsedMillis()).isEqualTo(2_000);
    }

    @Test
    void expiredAttemptCannotComplete() {
        clock.advanceTime(Duration.ofSeconds(3));

        assertThat(attempt.expireIfOverdue()).isTrue();
        assertThat(attempt.tryComplete()).isFalse();
    }

    @Test
    void completedAttemptCannotExpire() {
        clock.advanceTime(Duration.ofSeconds(3));

        assertThat(attempt.tryComplete()).isTrue();
        assertThat(attempt.expireIfOverdue()).isFalse();
    }
}
