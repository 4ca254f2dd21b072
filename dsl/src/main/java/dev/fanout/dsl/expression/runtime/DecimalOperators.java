package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.IntNode;
import dev.fanout.internal.json.Json;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.internal.misc.JsonNodeUtils;

/**
 * Arithmetic that keeps every digit, so that two 19-digit ids stay different. Division and the maths functions give
 * doubles, and a calculation with a double gives a double, as in jq: {@code 10 / 3 * 3} is 10.
 */
public final class DecimalOperators {
    private static final int MAX_DIGITS = 1_000;

    private DecimalOperators() {}

    public static Optional<JsonNode> parse(String text) {
        try {
            return text.length() > MAX_DIGITS ? Optional.empty() : Optional.of(Json.createNumber(new BigDecimal(text)));
        } catch (NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** A whole number becomes an integer, so that it prints without a fraction. */
    public static JsonNode fromDouble(double value) {
        return Math.abs(value) <= 0x1p53 && value == Math.rint(value)
                ? JsonNodeUtils.asNumericNode((long) value)
                : DoubleNode.valueOf(value);
    }

    static JsonNode calculate(
            JsonNode left,
            JsonNode right,
            java.util.function.BinaryOperator<BigDecimal> exact,
            DoubleBinaryOperator approximate) {
        return isExact(left) && isExact(right)
                ? Json.createNumber(
                        exact.apply(left.decimalValue(), right.decimalValue()).stripTrailingZeros())
                : fromDouble(approximate.applyAsDouble(left.doubleValue(), right.doubleValue()));
    }

    static JsonNode negate(JsonNode value) throws JsonQueryException {
        if (!value.isNumber()) {
            throw new JsonQueryTypeException("%s cannot be negated", value);
        }
        return calculate(IntNode.valueOf(0), value, BigDecimal::subtract, (zero, number) -> -number);
    }

    /** jq's {@code %}, which truncates both operands. */
    static JsonNode computeRemainder(JsonNode left, JsonNode right) throws JsonQueryException {
        if (!left.isNumber() || !right.isNumber()) {
            throw new JsonQueryTypeException("%s and %s cannot be divided (remainder)", left, right);
        }
        if (Math.abs(right.doubleValue()) < 1) {
            throw new JsonQueryTypeException(
                    "%s and %s cannot be divided (remainder) because the divisor is zero", left, right);
        }
        return calculate(
                round(left, RoundingMode.DOWN),
                round(right, RoundingMode.DOWN),
                BigDecimal::remainder,
                (first, second) -> first % second);
    }

    public static JsonNode round(JsonNode number, RoundingMode mode) {
        if (isExact(number)) {
            return Json.createNumber(number.decimalValue().setScale(0, mode));
        }
        double value = number.doubleValue();
        return fromDouble(
                Double.isFinite(value) ? new BigDecimal(value).setScale(0, mode).doubleValue() : value);
    }

    private static boolean isExact(JsonNode number) {
        return !number.isDouble()
                && Double.isFinite(number.doubleValue())
                && Math.abs(number.decimalValue().scale()) <= MAX_DIGITS;
    }
}
