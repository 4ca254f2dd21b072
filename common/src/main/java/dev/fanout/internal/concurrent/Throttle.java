package dev.fanout.internal.concurrent;

import java.time.Duration;

/**
 * Enforces a delay after each measurement, to bound the database load from console pages and metrics scrapers. Thread-
 * safe.
 */
public final class Throttle {
    private static final int DELAY_TO_WORK_RATIO = 4;

    private final Duration minDelay;
    private volatile long deadlineNanos = System.nanoTime();

    public Throttle(Duration minDelay) {
        this.minDelay = minDelay;
    }

    public void startDelay(long workNanos) {
        deadlineNanos = System.nanoTime() + Math.max(minDelay.toNanos(), DELAY_TO_WORK_RATIO * workNanos);
    }

    public void cancelDelay() {
        deadlineNanos = System.nanoTime();
    }

    public boolean hasDelayElapsed() {
        return isOverdueBy(Duration.ZERO);
    }

    public boolean isOverdueBy(Duration duration) {
        return System.nanoTime() - deadlineNanos >= duration.toNanos();
    }
}
