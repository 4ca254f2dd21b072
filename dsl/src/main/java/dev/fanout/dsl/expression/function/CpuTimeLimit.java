package dev.fanout.dsl.expression.function;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/**
 * Limits a computation by the processor time that it uses, so that a loaded machine or a paused process does not fail
 * it. The computation itself can only stop at a wall-clock timeout, so it is restarted with longer ones.
 */
final class CpuTimeLimit {
    /** The first attempt is not measured, because reading the thread's clock costs more than most searches. */
    private static final Duration FIRST_TIMEOUT = Duration.ofMillis(200);

    private CpuTimeLimit() {}

    /**
     * Returns the result of {@code attempt}, or nothing if it needs more than {@code limit} of processor time.
     *
     * @param attempt takes a wall-clock timeout, and returns nothing if it reaches the timeout
     */
    static <T> Optional<T> run(Duration limit, Function<Duration, Optional<T>> attempt) {
        Optional<T> result = attempt.apply(FIRST_TIMEOUT);
        for (Duration timeout = limit.plus(limit.dividedBy(10)); result.isEmpty(); timeout = timeout.multipliedBy(2)) {
            ThreadMXBean clock = ManagementFactory.getThreadMXBean();
            long startNanos = clock.getCurrentThreadCpuTime();
            result = attempt.apply(timeout);
            if (startNanos < 0 || clock.getCurrentThreadCpuTime() - startNanos >= limit.toNanos()) {
                break;
            }
        }
        return result;
    }
}
