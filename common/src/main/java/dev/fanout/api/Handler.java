package dev.fanout.api;

import java.util.List;

/**
 * Custom work behind a job's {@code java:} step.
 *
 * <p>One instance serves all of a worker's threads, so it must be thread-safe. A task runs at least once and its rows
 * are stored exactly once: any other effect should be safe to repeat. At the step's timeout the thread is interrupted.
 */
public interface Handler {
    /** Returns the name by which a job's {@code java:} step calls this handler. */
    String name();

    /**
     * Runs one task.
     *
     * @param task the task, with the rows of the steps before it
     * @return the step's rows; Jackson converts each to JSON
     * @throws GiveUpException to mark the task dead without a retry
     * @throws RetryAfterException to choose when the next attempt starts
     * @throws Exception to fail this attempt, which is retried with back-off
     */
    List<?> handle(Task task) throws Exception;
}
