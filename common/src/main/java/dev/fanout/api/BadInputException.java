package dev.fanout.api;

/** A job file, setting or argument is invalid. The message gives the location and the fix; no state was changed. */
public class BadInputException extends RuntimeException {
    /** Creates an exception with the validation error {@code message}. */
    public BadInputException(String message) {
        super(message);
    }

    /** Creates an exception with the validation error {@code message} and its {@code cause}. */
    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }
}
