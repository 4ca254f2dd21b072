package dev.fanout.worker.internal.ratelimit;

import dev.fanout.worker.internal.deferral.TaskDeferredException;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.time.Duration;

/** Controls when a request may be sent to its host, and when a task of a limited step may start. */
public interface RateLimiter {
    /** Applies no limits. Used by {@code fanout try}. */
    RateLimiter UNLIMITED = new RateLimiter() {
        @Override
        public void checkAvailability(SlotRequest request) {}

        @Override
        public Runnable acquireSlot(SlotRequest request) {
            return () -> {};
        }

        @Override
        public void blockHost(PreparedRequest request, Duration duration) {}
    };

    /**
     * Throws a {@link TaskDeferredException} if the host is known to be blocked or throttled, which avoids opening an
     * unused connection.
     */
    void checkAvailability(SlotRequest request);

    /**
     * Acquires a slot immediately before sending, or throws a {@link TaskDeferredException}. Returns the action that
     * releases the slot.
     */
    Runnable acquireSlot(SlotRequest request);

    /** Blocks the request's host for all workers. */
    void blockHost(PreparedRequest request, Duration duration);
}
