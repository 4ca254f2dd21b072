package dev.fanout.worker.internal.task;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.internal.json.Json;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pagination state of one page in a series. Each page is a task, whose input contains this state.
 *
 * @param seriesId the task id of the first page
 * @param value the value of {@code $page}
 * @param precedingRowCount the number of rows on earlier pages
 * @param origin the origin of the first page, or null until that page is fetched
 * @param next the value of {@code $page} for the next page; null before the fetch and on the last page
 */
public record Page(
        long seriesId,
        int number,
        JsonNode value,
        long precedingRowCount,
        @Nullable String origin,
        @Nullable JsonNode next) {

    /** Returns the pagination state in {@code input}, or that of a first page if there is none. */
    static Page of(TaskInput input, long taskId, Supplier<JsonNode> firstValue) {
        return input.start() instanceof TaskInput.NextPage page
                ? new Page(page.seriesId(), page.number(), page.value(), page.precedingRowCount(), page.origin(), null)
                : new Page(taskId, 1, firstValue.get(), 0, null, null);
    }

    /** Returns a copy with the next page's value set. Null, false and "" end the series. */
    Page withNextValue(String requestOrigin, JsonNode nextValue, int maxPages) {
        boolean isLast = nextValue.isNull()
                || nextValue.equals(BooleanNode.FALSE)
                || (nextValue.isTextual() && nextValue.asText().isEmpty());
        if (!isLast && number >= maxPages) {
            throw new LimitException("the series (page: max)", maxPages, "pages");
        }
        return new Page(
                seriesId,
                number,
                value,
                precedingRowCount,
                origin == null ? requestOrigin : origin,
                isLast ? null : nextValue);
    }

    /** Emits the task for the next page, and the deduplication entries that detect a pagination cycle. */
    void emitNextPage(
            Step step, StepSequence steps, Variables variables, int rowCount, Consumer<StepOutput.Entry> output) {
        if (next == null) {
            return;
        }
        if (number == 1) {
            output.accept(new StepOutput.NewPage(step, seriesId, Json.write(value)));
        }
        output.accept(new StepOutput.NewPage(step, seriesId, Json.write(next)));
        TaskInput input = new TaskInput(
                variables,
                new TaskInput.NextPage(
                        seriesId, number + 1, next, precedingRowCount + rowCount, requireNonNull(origin)));
        List<String> variableNames = Stream.concat(
                        steps.listRequiredStepNames(step).stream(),
                        step.isFanIn() ? Stream.of(Step.CHILDREN) : Stream.of())
                .toList();
        output.accept(new StepOutput.ChildTask(
                step,
                TaskInputCodec.encode(input, steps, variableNames),
                TaskInputCodec.getFanInGroups(variables),
                true));
    }
}
