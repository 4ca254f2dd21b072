package dev.fanout.worker.internal.outcome;

import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs failed attempts at debug level, and at most one dead task per second at info level. Not thread-safe. */
final class FailureLogger {
    private static final Logger log = LoggerFactory.getLogger(FailureLogger.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final NanoClock clock;
    private long lastLogNanos;

    FailureLogger(NanoClock clock) {
        this.clock = clock;
        this.lastLogNanos = clock.getNanos() - INTERVAL.toNanos();
    }

    void logFailure(Outcome outcome) {
        if (outcome.failure() == null) {
            return;
        }
        String error = outcome.failure().formatTruncatedMessage();
        PendingTask task = outcome.task();
        try (LogContext context =
                LogContext.ofTask(task.run().job().name(), task.run().id(), task.id())) {
            if (outcome.kind() == Outcome.Kind.SKIPPED) {
                log.debug("A task of step {} was skipped: {}", task.step(), error);
            } else if (outcome.kind() != Outcome.Kind.RETRY && clock.hasElapsed(lastLogNanos, INTERVAL)) {
                lastLogNanos = clock.getNanos();
                log.info("A task of step {} is dead: {}", task.step(), error);
            } else {
                log.debug("Attempt {} at a task of step {} failed: {}", task.attempts() + 1, task.step(), error);
            }
        }
    }
}
