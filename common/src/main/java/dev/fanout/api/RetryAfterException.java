package dev.fanout.api;

import java.time.Duration;

/** Thrown by a handler to fail this attempt and to start the next after a given delay instead of the back-off. */
public class RetryAfterException extends RuntimeException {
    private final Duration delay;

    /** Requests a retry after {@code delay}, which is capped at 30 days. The task occupies no thread until then. */
    public RetryAfterException(String message, Duration delay) {
        super(message);
        this.delay = delay;
    }

    /** Returns the delay before the next attempt. */
    public Duration delay() {
        return delay;
    }
}
