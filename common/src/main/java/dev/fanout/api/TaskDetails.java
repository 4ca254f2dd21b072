package dev.fanout.api;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one task.
 *
 * @param id the task's id
 * @param job the job's name
 * @param runId null until an enqueued task is due and has joined a run
 * @param step null as long as {@code runId} is
 * @param state {@code scheduled}, {@code pending}, {@code running}, {@code succeeded}, {@code skipped}, {@code dead},
 *     {@code dismissed} or {@code cancelled}. A task is {@code running} only after two seconds
 * @param key the key that it was enqueued with, or null
 * @param priority its priority
 * @param runAt when a scheduled task is due; otherwise null
 * @param attempts the attempts that have ended
 * @param input the rows of the earlier steps, by step name
 * @param error the error of the last attempt, or null
 * @param worker the worker of the running or last attempt, or null
 * @param finishedAt null until it has ended
 * @param millis the duration of the running or last attempt, or null
 * @param progress what a running handler last reported, or null
 * @param failedAttempts the last 20 failed attempts, oldest first
 */
public record TaskDetails(
        long id,
        String job,
        @Nullable Long runId,
        @Nullable String step,
        String state,
        @Nullable String key,
        Priority priority,
        @Nullable Instant runAt,
        int attempts,
        JsonNode input,
        @Nullable String error,
        @Nullable String worker,
        @Nullable Instant finishedAt,
        @Nullable Integer millis,
        @Nullable Progress progress,
        List<FailedAttempt> failedAttempts) {

    /**
     * See {@link Task#reportProgress}.
     *
     * @param done the completed units of work
     * @param total all units of work
     */
    public record Progress(long done, long total) {}

    /**
     * One failed attempt. Secrets are masked.
     *
     * @param attempt its number, which starts from 1 again after a retry by an operator
     * @param failedAt when its outcome was stored
     * @param worker the worker that ran it
     * @param millis its duration
     * @param error its error message
     * @param diagnostics the stack trace, or the request with the response's status, headers and first 64 KiB; may be
     *     empty
     */
    public record FailedAttempt(
            int attempt, Instant failedAt, String worker, int millis, String error, String diagnostics) {}

    /** Returns whether the task is scheduled, pending or running, and so can be cancelled. */
    public boolean canBeCancelled() {
        return List.of("scheduled", "pending", "running").contains(state);
    }

    /** Returns whether the task is dead, cancelled or scheduled, and so can be made to run now. */
    public boolean canBeRetried() {
        return List.of("dead", "cancelled", "scheduled").contains(state);
    }
}
