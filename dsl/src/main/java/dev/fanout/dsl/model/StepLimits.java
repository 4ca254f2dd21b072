package dev.fanout.dsl.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The limits of a task step, across all workers.
 *
 * @param interval the minimum time between two starts; zero for no limit
 * @param concurrency the maximum number of running tasks; zero for no limit
 * @param perKey the limit for the tasks that have the same key, or null
 */
public record StepLimits(
        Duration interval, int concurrency, @Nullable PerKey perKey) {
    /** At most {@code maxCount} tasks with the same value of {@code key} are active. */
    public record PerKey(int maxCount, Expression key) {
        public String evaluateKey(Variables variables) {
            JsonNode value = key.evaluateSingle(variables, NullNode.instance);
            if (value.isNull()) {
                throw StepException.permanent(ErrorCode.EXPRESSION, "concurrency: per: `" + key + "` is null");
            }
            return Strings.sanitizeForPostgres(Json.toText(value));
        }
    }

    public boolean hasRateOrConcurrencyLimit() {
        return !interval.isZero() || concurrency > 0;
    }
}
