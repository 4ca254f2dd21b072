package dev.fanout.store.inbox;

import dev.fanout.api.BadInputException;
import dev.fanout.api.EnqueueOptions;

/** A task to enqueue. {@code payload} is JSON text. */
public record NewTask(String job, String payload, EnqueueOptions options) {
    public static final int MAX_PAYLOAD_BYTES = 1 << 20;

    /** The store checks the exact size. This check keeps a far larger payload from being buffered or sent. */
    public NewTask {
        if (payload.length() > MAX_PAYLOAD_BYTES) {
            throw new BadInputException("the payload has " + payload.length()
                    + " characters, and the limit is 1 MiB; store the data elsewhere, and enqueue its id");
        }
    }
}
