package dev.fanout.worker.internal.ratelimit;

import java.time.Duration;
import java.time.Instant;

/**
 * Estimates how long ago the database read its clock. A response takes a varying time, and a request that was delayed
 * by it would be too close to the next one. The fastest recent response is the reference. Thread-safe.
 */
final class DatabaseClock {
    /** The reference ages by this fraction of the elapsed time, which is more than two clocks drift. */
    private static final long AGING_DIVISOR = 1_000;

    /** A larger age means that the database's clock was set, or that another server answers. */
    private static final Duration MAX_AGE = Duration.ofSeconds(1);

    private Instant referenceTime = Instant.EPOCH;
    private long referenceNanos;

    /** Returns the minimum age at {@code nowNanos} of {@code databaseTime}, which has just been received. */
    synchronized Duration estimateAge(Instant databaseTime, long nowNanos) {
        long elapsedNanos = nowNanos - referenceNanos;
        Duration age =
                Duration.between(databaseTime, referenceTime.plusNanos(elapsedNanos - elapsedNanos / AGING_DIVISOR));
        if (age.isNegative() || age.compareTo(MAX_AGE) > 0) {
            referenceTime = databaseTime;
            referenceNanos = nowNanos;
            return Duration.ZERO;
        }
        return age;
    }
}
