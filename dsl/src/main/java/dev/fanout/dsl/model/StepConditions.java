package dev.fanout.dsl.model;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A task step's {@code abort}, {@code skip}, {@code retry} and {@code expect}. */
public record StepConditions(
        Trigger abort,
        Trigger skip,
        Trigger retry,
        @Nullable Expression expect) {
    /** Matches if the response status is in {@code statuses} or any of {@code conditions} evaluates to true. */
    public record Trigger(Set<Integer> statuses, List<Expression> conditions) {
        public Optional<Expression> findFirstTrueCondition(Variables variables, JsonNode body) {
            return conditions.stream()
                    .filter(condition -> condition.evaluateCondition(variables, body))
                    .findFirst();
        }
    }

    public boolean readsBody() {
        return expect != null
                || !abort.conditions().isEmpty()
                || !skip.conditions().isEmpty()
                || !retry.conditions().isEmpty();
    }
}
