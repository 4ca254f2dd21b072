package dev.fanout.internal.concurrent;

import dev.fanout.internal.error.ErrorCategory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Logs the first of consecutive failures and the recovery, so that an outage produces two lines. Not thread-safe. */
public final class DeduplicatingErrorLogger {
    private final Logger log;
    private final String operationName;
    private @Nullable Class<?> lastFailureClass;

    public DeduplicatingErrorLogger(Logger log, String operationName) {
        this.log = log;
        this.operationName = operationName;
    }

    public void logFailure(Throwable failure) {
        if (failure.getClass().equals(lastFailureClass)) {
            log.debug("{} is still failing", operationName, failure);
        } else if (ErrorCategory.classify(failure) != ErrorCategory.UNEXPECTED) {
            log.warn("{}: {}; retrying", operationName, failure.getMessage());
        } else {
            log.error("{} failed; retrying", operationName, failure);
        }
        lastFailureClass = failure.getClass();
    }

    public void logRecovery() {
        if (lastFailureClass != null) {
            log.info("{} recovered", operationName);
            lastFailureClass = null;
        }
    }
}
