package dev.fanout.dsl.model;

import java.time.Duration;

/** A task's maximum attempt count, initial retry delay and timeout per attempt. */
public record AttemptPolicy(int attempts, Duration backoff, Duration timeout) {
    public static final AttemptPolicy DEFAULT = new AttemptPolicy(10, Duration.ofSeconds(2), Duration.ofSeconds(60));
}
