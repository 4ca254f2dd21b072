package dev.fanout.producer.internal.run;

import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.store.run.RunState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides when a run ends, and which operations its state permits. It does no I/O. */
public final class RunLifecyclePolicy {
    /** A run's final state, and the reason if it was aborted or could not be planned. */
    public record RunEnd(RunState state, @Nullable String reason) {}

    private RunLifecyclePolicy() {}

    public static boolean needsPlanning(RunSummary run) {
        return !run.hasEnded() && run.plannedAt() == null && run.error() == null && !run.isQueueRun();
    }

    /** Returns true if an active run has nothing left to wait for, unless a fan-in is ready. */
    public static boolean canEnd(RunSummary run) {
        return decideEnd(run, Tolerance.NONE).isPresent();
    }

    /** Returns how an active run ends, or empty if it must continue. It ends on an error or with its last task. */
    static Optional<RunEnd> decideEnd(RunSummary run, Tolerance tolerance) {
        if (run.hasEnded()) {
            return Optional.empty();
        }
        if (run.error() != null) {
            return Optional.of(new RunEnd(RunState.FAILED, run.error()));
        }
        long maxTaskCount = RowLimit.RUN.getMaxCount();
        if (run.total() > maxTaskCount) {
            return Optional.of(
                    new RunEnd(RunState.FAILED, new LimitException("the run", maxTaskCount, "tasks").getReason()));
        }
        if (run.plannedAt() == null || run.pending() > 0) {
            return Optional.empty();
        }
        // A run with a cancelled task is incomplete, so it must not become $run.previous. Enqueued tasks are unrelated.
        boolean isComplete = (run.isQueueRun() || run.cancelled() == 0)
                && tolerance.allowsCount(run.dead() + run.dismissed(), run.total());
        return Optional.of(new RunEnd(isComplete ? RunState.SUCCEEDED : RunState.FAILED, null));
    }

    static void requireCancellable(RunSummary run) {
        RunState state = RunState.of(run);
        if (!state.canTransitionTo(RunState.CANCELLED)) {
            throw new BadInputException("run " + run.id() + " has ended already: it "
                    + (state == RunState.CANCELLED ? "was " : "") + run.state());
        }
    }

    /** {@code steps} are the steps that the retry would run. */
    static void requireRetryable(RunSummary run, StepSequence steps) {
        if (!RunState.of(run).canTransitionTo(RunState.RUNNING) || (run.hasSucceeded() && run.dead() == 0)) {
            throw new BadInputException(
                    "only a failed run, or one with tolerated dead tasks, can be retried; the state of run " + run.id()
                            + " is " + run.state());
        }
        if (!run.canBeRetried() || (run.failedToPlanHook() && steps.steps().isEmpty())) {
            throw new BadInputException("run " + run.id() + " has no dead or aborted tasks to retry; start a new run");
        }
    }

    static void requireDismissible(RunSummary run) {
        if (!run.hasEnded() && !run.isQueueRun()) {
            throw new BadInputException("run " + run.id() + " is still running; wait for it, or cancel it first");
        }
    }

    /** A queue run only groups unrelated tasks, so it can become active again from any state. */
    static void requireTaskRetryable(RunSummary run) {
        if (!run.hasEnded() && run.error() != null) {
            throw new BadInputException("run " + run.id() + " is being aborted; retry when it has ended");
        }
        if (run.hasEnded() && !run.isQueueRun() && !RunState.of(run).canTransitionTo(RunState.RUNNING)) {
            throw new BadInputException("the state of run " + run.id() + " is " + run.state()
                    + ", so its tasks cannot be retried; start a new run");
        }
    }
}
