package dev.fanout.api;

import org.jspecify.annotations.Nullable;

/** Kafka or PostgreSQL is unreachable or rejected the client. The same call may succeed later. */
public class UnreachableException extends RuntimeException {
    /** Creates an exception whose {@code message} names the server and the failure. */
    public UnreachableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
