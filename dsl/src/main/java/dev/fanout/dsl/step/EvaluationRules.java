package dev.fanout.dsl.step;

import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;

/**
 * What differs between the evaluation of a plan, of a task, of a replay and of {@code fanout try}.
 *
 * @param isolatesFailedRows whether a failed row becomes a dead task, or fails the whole evaluation
 * @param createsTasks whether a {@code get}, {@code post} or {@code java} step becomes a task, or is omitted
 * @param detectsKeyConflicts whether two different rows with one key are an error. The check takes memory for each row,
 *     which is acceptable for one task but not for a whole run.
 * @param isSingleStep whether rows are emitted as {@link StepOutput.ResultRow}s, or passed to the next step
 */
public record EvaluationRules(
        RowLimit limit,
        boolean isolatesFailedRows,
        boolean createsTasks,
        boolean detectsKeyConflicts,
        boolean isSingleStep) {
    public static final EvaluationRules PLAN = new EvaluationRules(RowLimit.RUN, true, true, false, false);
    public static final EvaluationRules TASK = new EvaluationRules(RowLimit.TASK, false, true, true, false);
    public static final EvaluationRules REPLAY = new EvaluationRules(RowLimit.TASK, false, false, true, false);

    /** Returns the rules that evaluate only {@code step}, under the limits that a run would apply to it. */
    public static EvaluationRules forSingleStep(StepSequence steps, Step step) {
        EvaluationRules runRules = steps.runsDuringPlanning(step) ? PLAN : TASK;
        return new EvaluationRules(runRules.limit, false, false, runRules.detectsKeyConflicts, true);
    }
}
