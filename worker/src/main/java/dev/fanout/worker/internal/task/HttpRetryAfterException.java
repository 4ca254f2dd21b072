package dev.fanout.worker.internal.task;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import java.time.Duration;

/** A response requested a delay with Retry-After or a rate limit header. */
final class HttpRetryAfterException extends StepException {
    private final Duration delay;

    HttpRetryAfterException(Failure failure, Duration delay) {
        super(failure);
        this.delay = delay;
    }

    Duration getDelay() {
        return delay;
    }
}
