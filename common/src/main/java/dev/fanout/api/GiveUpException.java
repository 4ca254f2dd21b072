package dev.fanout.api;

/** Thrown by a handler on a permanent failure. The task is marked dead immediately, with this message as its error. */
public class GiveUpException extends RuntimeException {
    /** Creates a permanent failure with {@code message} as the task's error. */
    public GiveUpException(String message) {
        super(message);
    }

    /** Creates a permanent failure with {@code message} as the task's error; {@code cause} is logged. */
    public GiveUpException(String message, Throwable cause) {
        super(message, cause);
    }
}
