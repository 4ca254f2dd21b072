package dev.fanout.api;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a run, as in the view {@code fanout.runs}.
 *
 * @param id the run's id
 * @param job the job's name
 * @param state {@code running}, {@code succeeded}, {@code failed} or {@code cancelled}
 * @param cause {@code schedule}, {@code manual}, {@code backfill}, {@code application}, {@code queue}, {@code replay},
 *     {@code on_success} or {@code on_failure}
 * @param scheduledFor the fire time of a scheduled run; otherwise the start time, truncated to seconds
 * @param startedAt when it was inserted, before planning
 * @param plannedAt when its first tasks were created; null until then. For a queue run, when it stopped taking tasks
 * @param finishedAt null while it is running
 * @param total the current task count, which grows as child tasks are created
 * @param pending tasks that are waiting or running
 * @param succeeded tasks whose rows are stored
 * @param skipped tasks that a {@code skip} ended with no rows
 * @param dead tasks that failed permanently
 * @param dismissed dead tasks that an operator dismissed
 * @param cancelled tasks that were pending when they were cancelled, or their run was cancelled or aborted
 * @param retries attempts that failed and were followed by another
 * @param error why it was aborted or could not be planned, or null
 * @param truncated series of pages that ended early because a page after the first was skipped
 * @param parentId for a hook's run, the run that triggered it
 * @param retryWaitMillis the time for which the run had ended before it was retried
 * @param tables the counts of each table that it has saved to, by the name in the job
 */
public record RunSummary(
        long id,
        String job,
        String state,
        String cause,
        Instant scheduledFor,
        Instant startedAt,
        @Nullable Instant plannedAt,
        @Nullable Instant finishedAt,
        long total,
        long pending,
        long succeeded,
        long skipped,
        long dead,
        long dismissed,
        long cancelled,
        long retries,
        @Nullable String error,
        long truncated,
        @Nullable Long parentId,
        long retryWaitMillis,
        Map<String, RowCounts> tables) {

    /** Creates the summary of a run with no truncated series, no parent, no retry and no table. */
    public RunSummary(
            long id,
            String job,
            String state,
            String cause,
            Instant scheduledFor,
            Instant startedAt,
            @Nullable Instant plannedAt,
            @Nullable Instant finishedAt,
            long total,
            long pending,
            long succeeded,
            long skipped,
            long dead,
            long dismissed,
            long cancelled,
            long retries,
            @Nullable String error) {
        this(
                id,
                job,
                state,
                cause,
                scheduledFor,
                startedAt,
                plannedAt,
                finishedAt,
                total,
                pending,
                succeeded,
                skipped,
                dead,
                dismissed,
                cancelled,
                retries,
                error,
                0,
                null,
                0,
                Map.of());
    }

    /** Returns whether the run has ended, in whichever state. */
    public boolean hasEnded() {
        return finishedAt != null;
    }

    /** Returns whether it has ended with something to run again: dead or aborted tasks, or a hook's plan. */
    public boolean canBeRetried() {
        return ((state.equals("failed") || hasSucceeded() || isQueueRun()) && countRetryableTasks() > 0)
                || failedToPlanHook();
    }

    /** Returns how many tasks a retry of the run would run again. In a queue run, cancelled tasks stay cancelled. */
    public long countRetryableTasks() {
        return isQueueRun() ? dead : dead + cancelled;
    }

    /** Returns whether the run contains enqueued tasks. It can be retried while it is active. */
    @JsonIgnore
    public boolean isQueueRun() {
        return cause.equals("queue");
    }

    /** Returns whether it is a hook's run that failed before it had any task. */
    public boolean failedToPlanHook() {
        return state.equals("failed") && plannedAt == null && cause.startsWith("on_");
    }

    /** Returns whether the run has ended with every task succeeded or skipped, except dead ones that its job tolerates. */
    public boolean hasSucceeded() {
        return state.equals("succeeded");
    }
}
