package dev.fanout.dsl.error;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.error.ErrorCategory;

/** A step failed on its data. The message is written for the job's author. */
public class StepException extends RuntimeException implements Failure.Source {
    private final transient Failure failure;

    public StepException(Failure failure) {
        super(failure.formatMessage(), null, false, false);
        this.failure = failure;
    }

    /** See {@link Failure#retryable}. */
    public static StepException retryable(ErrorCode code, String message) {
        return new StepException(Failure.retryable(code, message));
    }

    /** See {@link Failure#permanent}. */
    public static StepException permanent(ErrorCode code, String message) {
        return new StepException(Failure.permanent(code, message));
    }

    /** Returns this failure with {@code context}, such as a step's or a field's name, before its message. */
    public StepException withContext(String context) {
        return getClass() == StepException.class ? new StepException(failure.withContext(context)) : this;
    }

    @Override
    public Failure getFailure() {
        return failure;
    }

    public boolean isRetryable() {
        return failure.isRetryable();
    }

    public String getReason() {
        return requireNonNull(getMessage());
    }

    @Override
    public ErrorCategory getCategory() {
        return ErrorCategory.REJECTION;
    }
}
