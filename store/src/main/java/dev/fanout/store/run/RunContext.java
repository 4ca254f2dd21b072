package dev.fanout.store.run;

import dev.fanout.api.Priority;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.dsl.step.EvaluationRules;
import java.time.Instant;

/**
 * The context needed to execute a run's steps.
 *
 * @param retryGeneration starts at 1 and is incremented by each retry of the run
 * @param variables {@code $run} and {@code $params}, in the job's time zone
 */
public record RunContext(
        long id,
        long retryGeneration,
        Instant startedAt,
        JobDefinition job,
        StepSequence steps,
        Variables variables,
        RunCause cause,
        Priority priority) {
    /** Identifies one retry generation of one run, even if the run's id is reused after a database failover. */
    public record Key(long id, long retryGeneration, Instant startedAt) {}

    public Key getKey() {
        return new Key(id, retryGeneration, startedAt);
    }

    /** Returns the rules for evaluating the output rows of this run's tasks. */
    public EvaluationRules getTaskRules() {
        return isReplay() ? EvaluationRules.REPLAY : EvaluationRules.TASK;
    }

    public boolean isReplay() {
        return cause == RunCause.REPLAY;
    }

    public boolean isHighPriority() {
        return priority == Priority.HIGH;
    }

    /** A replay creates no task, so it has no fan-in. */
    public boolean hasFanIn() {
        return steps.hasFanIn() && !isReplay();
    }

    /** Returns the job's tolerance, which applies to neither hooks nor replays. */
    public Tolerance getTolerance() {
        return isReplay() || cause.isHook() ? Tolerance.NONE : job.tolerance();
    }
}
