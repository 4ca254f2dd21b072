package dev.fanout.dsl.error;

/** A statement or a row to save was rejected. The transaction cannot continue, so during planning it fails the run. */
public final class StorageException extends StepException {
    public StorageException(String step, String message, boolean isRetryable) {
        this(step, new Failure(ErrorCode.STORAGE, isRetryable, message, null, ""));
    }

    public StorageException(String step, Failure failure) {
        super(failure.withContext("step " + step));
    }
}
