package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.json.Json;
import java.math.BigDecimal;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.internal.misc.JsonNodeUtils;
import net.thisptr.jackson.jq.internal.operators.DivideOperator;
import net.thisptr.jackson.jq.internal.operators.MultiplyOperator;
import net.thisptr.jackson.jq.internal.operators.PlusOperator;

/** jq's binary operators on values. Each application counts as one operation. */
public final class Operators {
    private static final int MAX_REPEATED_CHARS = 32 << 20;

    private Operators() {}

    public interface Operator {
        JsonNode apply(JsonNode left, JsonNode right) throws JsonQueryException;
    }

    public static Operator forSymbol(String symbol) {
        Operator operator = switch (symbol) {
            case "==" -> comparing(order -> order == 0);
            case "!=" -> comparing(order -> order != 0);
            case "<" -> comparing(order -> order < 0);
            case "<=" -> comparing(order -> order <= 0);
            case ">" -> comparing(order -> order > 0);
            case ">=" -> comparing(order -> order >= 0);
            case "//" -> (left, right) -> JsonNodeUtils.asBoolean(left) ? left : right;
            case "+" -> Operators::add;
            case "-" -> Operators::subtract;
            case "*" -> Operators::multiply;
            case "/" -> Operators::divide;
            case "%" -> DecimalOperators::computeRemainder;
            default -> throw new IllegalArgumentException("unknown operator " + symbol);
        };
        return (left, right) -> {
            OperationLimit.recordOperation();
            return operator.apply(left, right);
        };
    }

    /** NaN is less than every number, itself included. */
    private static Operator comparing(IntPredicate test) {
        return (left, right) -> BooleanNode.valueOf(
                test.test(Json.isNaN(left) && right.isNumber() ? -1 : JsonOrder.INSTANCE.compare(left, right)));
    }

    public static JsonNode add(JsonNode left, JsonNode right) throws JsonQueryException {
        if (left.isNumber() && right.isNumber()) {
            return DecimalOperators.calculate(left, right, BigDecimal::add, Double::sum);
        }
        if (left instanceof CsvRow && right instanceof ObjectNode members) {
            return Json.copyMembers(left).setAll(members);
        }
        return new PlusOperator().apply(Json.getMapper(), left, right);
    }

    private static JsonNode subtract(JsonNode left, JsonNode right) throws JsonQueryException {
        if (left.isNumber() && right.isNumber()) {
            return DecimalOperators.calculate(left, right, BigDecimal::subtract, (first, second) -> first - second);
        }
        if (!left.isArray() || !right.isArray()) {
            throw new JsonQueryTypeException("%s and %s cannot be subtracted", left, right);
        }
        Set<JsonNode> excluded = new TreeSet<>(JsonOrder.INSTANCE);
        right.forEach(excluded::add);
        return Json.createArray()
                .addAll(Json.streamValues(left)
                        .filter(value -> !excluded.contains(value))
                        .toList());
    }

    private static JsonNode multiply(JsonNode left, JsonNode right) throws JsonQueryException {
        if (left.isNumber() && right.isNumber()) {
            return DecimalOperators.calculate(left, right, BigDecimal::multiply, (first, second) -> first * second);
        }
        if (left.isTextual() && right.isNumber()) {
            return repeatText(left.asText(), right.doubleValue());
        }
        if (left.isNumber() && right.isTextual()) {
            return repeatText(right.asText(), left.doubleValue());
        }
        return new MultiplyOperator().apply(Json.getMapper(), left, right);
    }

    private static JsonNode repeatText(String text, double count) {
        if (count * text.length() > MAX_REPEATED_CHARS) {
            throw new LimitException("a repeated string", MAX_REPEATED_CHARS, "characters");
        }
        return count >= 0 ? TextNode.valueOf(text.repeat((int) count)) : NullNode.instance;
    }

    private static JsonNode divide(JsonNode left, JsonNode right) throws JsonQueryException {
        return left.isNumber() && right.isNumber() && right.doubleValue() != 0
                ? DecimalOperators.fromDouble(left.doubleValue() / right.doubleValue())
                : new DivideOperator().apply(Json.getMapper(), left, right);
    }
}
