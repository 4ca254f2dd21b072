package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/** Adapts plain Java functions to jackson-jq's interface. */
public final class FunctionAdapters {
    private FunctionAdapters() {}

    /** A function of its input alone. */
    public interface Unary {
        JsonNode apply(JsonNode in) throws JsonQueryException;
    }

    /** A function of its input and one string. */
    interface WithText {
        List<JsonNode> apply(Scope scope, JsonNode in, String argument) throws JsonQueryException;
    }

    /** A function of its input and one value of each argument. */
    interface WithValues {
        JsonNode apply(JsonNode in, JsonNode[] arguments) throws JsonQueryException;
    }

    interface CombinationConsumer {
        void accept(JsonNode[] values) throws JsonQueryException;
    }

    public static Function of(Unary function) {
        return (scope, args, in, path, output, version) -> output.emit(function.apply(in), null);
    }

    static Function of(WithText function) {
        return (scope, args, in, path, output, version) -> args.get(0).apply(scope, in, argument -> {
            for (JsonNode value : function.apply(scope, in, StringFunctions.requireText(argument))) {
                output.emit(value, null);
            }
        });
    }

    static Function ofValues(WithValues function) {
        return (scope, args, in, path, output, version) ->
                forEachCombination(scope, args, in, values -> output.emit(function.apply(in, values), null));
    }

    /** Enumerates the values of {@code arguments} as jq does for its C functions: the first argument varies fastest. */
    static void forEachCombination(Scope scope, List<Expression> arguments, JsonNode in, CombinationConsumer consumer)
            throws JsonQueryException {
        combine(scope, arguments, in, new JsonNode[arguments.size()], arguments.size() - 1, consumer);
    }

    private static void combine(
            Scope scope,
            List<Expression> arguments,
            JsonNode in,
            JsonNode[] values,
            int index,
            CombinationConsumer consumer)
            throws JsonQueryException {
        if (index < 0) {
            consumer.accept(values);
            return;
        }
        arguments.get(index).apply(scope, in, value -> {
            values[index] = value;
            combine(scope, arguments, in, values, index - 1, consumer);
        });
    }
}
