package dev.fanout.dsl.input;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;

/**
 * The input of a task.
 *
 * @param variables {@code $run} and the rows of the earlier steps
 * @param start the point within its step at which the task starts
 */
public record TaskInput(Variables variables, Start start) {
    public sealed interface Start {}

    /** The beginning of the step. */
    public record StepStart() implements Start {}

    /** The step failed during planning, after it had acquired its {@code unique} value. */
    public record AfterUniqueCheck() implements Start {}

    /** The step failed on {@code row} during planning. {@code index} is the row's {@code $index}. */
    public record FailedRow(JsonNode row, long index) implements Start {}

    /**
     * A page after the first of a series.
     *
     * @param seriesId the task id of the first page
     * @param value the value of {@code $page}
     * @param precedingRowCount the number of rows on earlier pages
     * @param origin the origin of the first page
     */
    public record NextPage(long seriesId, int number, JsonNode value, long precedingRowCount, String origin)
            implements Start {}

    public static TaskInput atStepStart(Variables variables) {
        return new TaskInput(variables, new StepStart());
    }

    /** Returns true if the task sends a request or calls a handler, and false if it only evaluates expressions. */
    public boolean invokesSource(Step step) {
        return step.isTask() && !(start instanceof FailedRow);
    }
}
