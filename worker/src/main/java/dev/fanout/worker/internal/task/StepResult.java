package dev.fanout.worker.internal.task;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepConditions;
import dev.fanout.dsl.step.StepEvaluator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The result of a request or handler that did not fail. */
public sealed interface StepResult {
    /**
     * The extracted rows, before the step's fields are evaluated.
     *
     * @param variables the input, plus the additional variables that the step's fields may reference
     * @param page the pagination state, or null if the step is not paginated
     */
    record Rows(
            List<JsonNode> rows,
            Variables variables,
            @Nullable Page page) implements StepResult {
        /** Adds the rows to {@code evaluator}. Their {@code $index} continues from the earlier pages. */
        public void addToEvaluator(StepEvaluator evaluator, Step step) {
            evaluator.addRows(step, variables, rows, page == null ? 0 : page.precedingRowCount());
        }
    }

    /** {@code pageNumber} counts from 1, and is 1 for a step without pages. */
    record Skip(String reason, int pageNumber) implements StepResult {
        /** A series of pages cannot continue without this page's {@code next}. */
        public boolean truncatesSeries() {
            return pageNumber > 1;
        }
    }

    record Abort(Failure failure) implements StepResult {}

    /**
     * Evaluates a step's {@code abort}, {@code skip}, {@code retry} and {@code expect} conditions. Returns empty if
     * row extraction should proceed.
     */
    static Optional<StepResult> evaluateConditions(
            StepConditions conditions, Variables variables, JsonNode body, int pageNumber) {
        Optional<StepResult> result = conditions
                .abort()
                .findFirstTrueCondition(variables, body)
                .<StepResult>map(condition ->
                        new Abort(Failure.permanent(ErrorCode.CONDITION, "abort: `" + condition + "` is true")))
                .or(() -> conditions
                        .skip()
                        .findFirstTrueCondition(variables, body)
                        .map(condition -> new Skip("skip: `" + condition + "` is true", pageNumber)));
        if (result.isEmpty()) {
            conditions.retry().findFirstTrueCondition(variables, body).ifPresent(condition -> {
                throw StepException.retryable(ErrorCode.CONDITION, "retry: `" + condition + "` is true");
            });
        }
        if (result.isEmpty()
                && conditions.expect() != null
                && !conditions.expect().evaluateCondition(variables, body)) {
            throw StepException.retryable(ErrorCode.EXPECTATION, "expect: `" + conditions.expect() + "` is false");
        }
        return result;
    }
}
