package dev.fanout.dsl.expression.function;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.concurrent.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CpuTimeLimitTest {
    private static final Duration LIMIT = Duration.ofMillis(20);

    @Test
    void sleepTimeIsNotCounted() {
        AtomicInteger attemptCount = new AtomicInteger();

        Optional<String> result = CpuTimeLimit.run(Duration.ofSeconds(1), timeout -> {
            Threads.sleep(LIMIT);
            return attemptCount.incrementAndGet() < 4 ? Optional.empty() : Optional.of("found");
        });

        assertThat(result).contains("found");
    }

    @Test
    void computationExceedingLimitReturnsEmpty() {
        Optional<String> result = CpuTimeLimit.run(LIMIT, timeout -> {
            for (long startNanos = System.nanoTime(); System.nanoTime() - startNanos < timeout.toNanos(); ) {
                Thread.onSpinWait();
            }
            return Optional.empty();
        });

        assertThat(result).isEmpty();
    }
}
