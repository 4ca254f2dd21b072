package dev.fanout.internal.concurrent;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** An exponential idle backoff: the delay doubles from a minimum to a maximum until it is reset. Not thread-safe. */
public final class Backoff {
    private final Duration minDelay;
    private final Duration maxDelay;
    private Duration next;

    public Backoff(Duration minDelay, Duration maxDelay) {
        this.minDelay = minDelay;
        this.maxDelay = maxDelay;
        this.next = minDelay;
    }

    public Duration getNextDelay() {
        Duration delay = next;
        next = Collections.min(List.of(next.multipliedBy(2), maxDelay));
        return delay;
    }

    public void reset() {
        next = minDelay;
    }
}
