package dev.fanout.api;

import java.sql.Connection;

/** The application's writes for one task. See {@link Task#onCommit}. */
@FunctionalInterface
public interface CommitCallback {
    /**
     * Writes to the database.
     *
     * @param connection the transaction that completes the task; it is valid only during this call, and cannot be
     *     committed
     * @throws Exception to roll back and fail this attempt, as if the handler had thrown it
     */
    void run(Connection connection) throws Exception;
}
