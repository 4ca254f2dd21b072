package dev.fanout.store.task;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.step.StepOutput;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of a task attempt.
 *
 * @param output the step output of a successful attempt
 * @param callbacks what a successful handler registered with {@code onCommit}
 * @param failure why the attempt failed; for {@link Kind#SKIPPED}, why its series of pages is truncated
 * @param dueIn for {@link Kind#RETRY} and {@link Kind#DEFERRED}: the delay before the next task message is due
 * @param partition for {@link Kind#REASSIGNED}: the partition of the next task message
 */
public record Outcome(
        PendingTask task,
        Kind kind,
        @Nullable StepOutput output,
        @Nullable Failure failure,
        Duration dueIn,
        @Nullable Integer partition,
        int millis,
        List<TaskCallback> callbacks) {
    public enum Kind {
        SUCCEEDED(TaskState.SUCCEEDED),
        SKIPPED(TaskState.SKIPPED),
        DEAD(TaskState.DEAD),
        /** Dead, and the whole run fails. */
        ABORTED(TaskState.DEAD),
        RETRY(TaskState.PENDING),
        /** Not attempted: a message with the next generation is published, and no attempt is consumed. */
        DEFERRED(TaskState.PENDING),
        /** Not attempted: the task waits in the store until a worker of the job has its handler. */
        AWAITING_HANDLER(TaskState.PENDING),
        /** Not attempted: load balancing reassigns the task to another worker, and no attempt is consumed. */
        REASSIGNED(TaskState.PENDING);

        final TaskState state;

        Kind(TaskState state) {
            this.state = state;
        }

        public boolean consumesAttempt() {
            return this != DEFERRED && this != AWAITING_HANDLER && this != REASSIGNED;
        }
    }

    private Outcome(
            PendingTask task,
            Kind kind,
            @Nullable StepOutput output,
            @Nullable Failure failure,
            Duration dueIn,
            @Nullable Integer partition,
            int millis) {
        this(task, kind, output, failure, dueIn, partition, millis, List.of());
    }

    public Outcome withCallbacks(List<TaskCallback> newCallbacks) {
        return new Outcome(task, kind, output, failure, dueIn, partition, millis, newCallbacks);
    }

    public static Outcome succeeded(PendingTask task, StepOutput output, int millis) {
        return new Outcome(task, Kind.SUCCEEDED, output, null, Duration.ZERO, null, millis);
    }

    /** A skipped page after the first, which ends its series early. {@code reason} is stored as the task's error. */
    public static Outcome truncatedSeries(PendingTask task, Failure reason, int millis) {
        return new Outcome(task, Kind.SKIPPED, null, reason, Duration.ZERO, null, millis);
    }

    public static Outcome skipped(PendingTask task, int millis) {
        return new Outcome(task, Kind.SKIPPED, null, null, Duration.ZERO, null, millis);
    }

    public static Outcome dead(PendingTask task, Failure failure, int millis) {
        return new Outcome(task, Kind.DEAD, null, failure, Duration.ZERO, null, millis);
    }

    public static Outcome aborted(PendingTask task, Failure failure, int millis) {
        return new Outcome(task, Kind.ABORTED, null, failure, Duration.ZERO, null, millis);
    }

    public static Outcome retry(PendingTask task, Failure failure, Duration dueIn, int millis) {
        return new Outcome(task, Kind.RETRY, null, failure, dueIn, null, millis);
    }

    public static Outcome deferred(PendingTask task, Duration dueIn) {
        return new Outcome(task, Kind.DEFERRED, null, null, dueIn, null, 0);
    }

    public static Outcome awaitingHandler(PendingTask task) {
        return new Outcome(task, Kind.AWAITING_HANDLER, null, null, Duration.ZERO, null, 0);
    }

    @Nullable
    String findMissingHandler() {
        return kind == Kind.AWAITING_HANDLER
                ? ((StepSource.Java) requireNonNull(task.run().steps().findStep(task.step()))
                                .source())
                        .handler()
                : null;
    }

    public static Outcome reassigned(PendingTask task, int partition) {
        return new Outcome(task, Kind.REASSIGNED, null, null, Duration.ZERO, partition, 0);
    }

    /** Returns the approximate memory, in bytes, that this outcome retains until it is stored. */
    public long estimateBytes() {
        return (output == null ? 0 : output.getEstimatedBytes())
                + (failure == null ? 0 : failure.diagnostics().length());
    }

    /** Returns true if the task has ended, and so frees a slot of its key. */
    public boolean releasesKey() {
        Step step = kind.state == TaskState.PENDING ? null : task.run().steps().findStep(task.step());
        return step != null && step.limits().perKey() != null;
    }
}
