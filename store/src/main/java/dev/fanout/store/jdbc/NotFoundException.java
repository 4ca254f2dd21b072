package dev.fanout.store.jdbc;

import dev.fanout.api.BadInputException;

/** The requested job, run or task does not exist in the store. */
public final class NotFoundException extends BadInputException {
    public NotFoundException(String message) {
        super(message);
    }
}
