package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.runtime.DecimalOperators;
import dev.fanout.dsl.expression.runtime.JsonOrder;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.expression.runtime.Operators;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.PathOutput;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;

/** jq's functions of numbers. Rounding is exact, and the others compute with doubles. */
public final class MathFunctions {
    private static final Map<String, RoundingMode> ROUNDING = Map.of(
            "floor", RoundingMode.FLOOR,
            "ceil", RoundingMode.CEILING,
            "round", RoundingMode.HALF_UP,
            "trunc", RoundingMode.DOWN,
            "rint", RoundingMode.HALF_EVEN);

    private static final List<String> UNARY_NAMES = List.of(
            "sqrt cbrt exp expm1 log log2 log10 log1p logb sin cos tan asin acos atan sinh cosh tanh".split(" "));

    private static final List<String> BINARY_NAMES =
            List.of("pow", "atan2", "hypot", "fmod", "remainder", "copysign", "nextafter", "ldexp");

    private MathFunctions() {}

    public static void addTo(Map<String, Function> functions) {
        ROUNDING.forEach((name, mode) ->
                functions.put(name + "/0", FunctionAdapters.of(in -> DecimalOperators.round(requireNumber(in), mode))));
        for (String name : UNARY_NAMES) {
            functions.put(
                    name + "/0", FunctionAdapters.of(in -> DecimalOperators.fromDouble(compute(name, toDouble(in)))));
        }
        for (String name : BINARY_NAMES) {
            functions.put(
                    name + "/2",
                    FunctionAdapters.ofValues((in, args) ->
                            DecimalOperators.fromDouble(compute(name, toDouble(args[0]), toDouble(args[1])))));
        }
        functions.put(
                "fma/3",
                FunctionAdapters.ofValues((in, args) -> DecimalOperators.fromDouble(
                        Math.fma(toDouble(args[0]), toDouble(args[1]), toDouble(args[2])))));
        functions.put("nan/0", FunctionAdapters.of(in -> DoubleNode.valueOf(Double.NaN)));
        functions.put("infinite/0", FunctionAdapters.of(in -> DoubleNode.valueOf(Double.POSITIVE_INFINITY)));
        functions.put("isnan/0", FunctionAdapters.of(in -> BooleanNode.valueOf(Json.isNaN(in))));
        functions.put("tonumber/0", FunctionAdapters.of(MathFunctions::toNumber));
        functions.put(
                "_range/3",
                (scope, args, in, path, output, version) -> FunctionAdapters.forEachCombination(
                        scope, args, in, bounds -> emitRange(bounds[0], bounds[1], bounds[2], output)));
    }

    private static double compute(String name, double value) {
        return switch (name) {
            case "sqrt" -> Math.sqrt(value);
            case "cbrt" -> Math.cbrt(value);
            case "exp" -> Math.exp(value);
            case "expm1" -> Math.expm1(value);
            case "log" -> Math.log(value);
            case "log2" -> {
                // Split, so that the result for a power of two is exact.
                int exponent = Math.getExponent(value);
                yield exponent + Math.log(Math.scalb(value, -exponent)) / Math.log(2);
            }
            case "log10" -> Math.log10(value);
            case "log1p" -> Math.log1p(value);
            case "logb" -> value == 0 || !Double.isFinite(value) ? Math.log(Math.abs(value)) : Math.getExponent(value);
            case "sin" -> Math.sin(value);
            case "cos" -> Math.cos(value);
            case "tan" -> Math.tan(value);
            case "asin" -> Math.asin(value);
            case "acos" -> Math.acos(value);
            case "atan" -> Math.atan(value);
            case "sinh" -> Math.sinh(value);
            case "cosh" -> Math.cosh(value);
            case "tanh" -> Math.tanh(value);
            default -> throw new IllegalArgumentException("unknown function " + name);
        };
    }

    private static double compute(String name, double first, double second) {
        return switch (name) {
            case "pow" -> Math.pow(first, second);
            case "atan2" -> Math.atan2(first, second);
            case "hypot" -> Math.hypot(first, second);
            case "fmod" -> first % second;
            case "remainder" -> Math.IEEEremainder(first, second);
            case "copysign" -> Math.copySign(first, second);
            case "nextafter" -> Math.nextAfter(first, second);
            case "ldexp" -> Math.scalb(first, (int) second);
            default -> throw new IllegalArgumentException("unknown function " + name);
        };
    }

    private static void emitRange(JsonNode from, JsonNode to, JsonNode step, PathOutput output)
            throws JsonQueryException {
        int maxCount = 2 * OperationLimit.MAX_VALUES;
        int direction = (int) Math.signum(toDouble(step));
        JsonNode value = requireNumber(from);
        for (int count = 1; direction * JsonOrder.INSTANCE.compare(value, requireNumber(to)) < 0; count++) {
            OperationLimit.recordOperation();
            if (count > maxCount) {
                throw new LimitException("jq's range", maxCount, "values");
            }
            output.emit(value, null);
            value = Operators.add(value, step);
        }
    }

    private static JsonNode toNumber(JsonNode in) throws JsonQueryException {
        if (in.isNumber()) {
            return in;
        }
        Optional<JsonNode> number =
                in.isTextual() ? DecimalOperators.parse(in.asText().strip()) : Optional.empty();
        return number.orElseThrow(
                () -> new JsonQueryException(Strings.abbreviate(Json.write(in), 40) + " is not a number"));
    }

    private static double toDouble(JsonNode value) throws JsonQueryException {
        return requireNumber(value).doubleValue();
    }

    private static JsonNode requireNumber(JsonNode value) throws JsonQueryException {
        if (!value.isNumber()) {
            throw new JsonQueryTypeException("%s number required", value);
        }
        return value;
    }
}
