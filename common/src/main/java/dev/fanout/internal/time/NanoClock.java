package dev.fanout.internal.time;

import java.time.Duration;

/** A monotonic clock. Tests replace it to control timeouts and intervals. */
public interface NanoClock {
    NanoClock SYSTEM = System::nanoTime;

    /** Returns the current time in nanoseconds. Only the difference between two values is meaningful. */
    long getNanos();

    default boolean hasElapsed(long startNanos, Duration duration) {
        return getNanos() - startNanos >= duration.toNanos();
    }
}
