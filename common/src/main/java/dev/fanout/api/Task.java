package dev.fanout.api;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.time.Instant;
import java.util.Map;

/** One unit of work, as passed to a {@link Handler}. {@link TestTask} creates one for a unit test. */
public interface Task {
    /** Returns the task's id, which is the same in every attempt and so serves as an idempotency key. */
    long id();

    /** Returns the id of the task's run. */
    long runId();

    /** Returns the run's parameters, as an object that is empty if the run has none. */
    JsonNode params();

    /**
     * Returns the counts of the tasks that an {@code after} step waited for.
     *
     * @throws GiveUpException in any other step
     */
    default ChildCounts children() {
        return row("children", ChildCounts.class);
    }

    /** Returns the {@linkplain EnqueueOptions#withContext context} that this task or its ancestor was enqueued with. */
    Map<String, String> context();

    /** Reports that {@code done} of {@code total} units of work are complete. It does no I/O, so it may be called often. */
    void reportProgress(long done, long total);

    /**
     * Returns true once the task or its run is cancelled, or this attempt has timed out. Its thread is then interrupted
     * too.
     */
    boolean isCancelled();

    /**
     * Registers writes for the transaction that completes this task, so that they take effect exactly once. If the
     * handler throws, no callback runs. A callback runs on another thread, may run again after a rollback, and fails
     * the attempt if it takes over five seconds.
     */
    void onCommit(CommitCallback callback);

    /** Returns the number of this attempt, from 1. */
    int attempt();

    /** Returns the fire time of a scheduled run, or the start time of a manual run. */
    Instant scheduledTime();

    /**
     * Returns the row that an earlier step produced.
     *
     * @param step the step's name, as in {@code each:}
     * @throws GiveUpException if no earlier step has that name
     */
    JsonNode row(String step);

    /**
     * Returns the row that an earlier step produced, bound to a type. Members that the type lacks are ignored.
     *
     * @param <T> the type of the result
     * @param step the step's name, as in {@code each:}
     * @param type a record, a bean or a scalar type
     * @throws GiveUpException if no earlier step has that name, or the row cannot be bound to {@code type}
     */
    default <T> T row(String step, Class<T> type) {
        try {
            return Json.bind(row(step), type);
        } catch (JsonProcessingException e) {
            throw new GiveUpException(
                    "the row of step '%s' does not fit %s: %s"
                            .formatted(step, type.getSimpleName(), e.getOriginalMessage()),
                    e);
        }
    }
}
