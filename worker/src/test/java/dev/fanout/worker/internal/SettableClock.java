package dev.fanout.worker.internal;

import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that advances only when a test says so. */
public final class SettableClock implements NanoClock {
    private final AtomicLong nanos = new AtomicLong();

    public void advanceTime(Duration duration) {
        nanos.addAndGet(duration.toNanos());
    }

    @Override
    public long getNanos() {
        return nanos.get();
    }
}
