package dev.fanout.dsl.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.time.DateOrDateTime;
import dev.fanout.dsl.time.PeriodDuration;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.LongFunction;
import java.util.regex.Pattern;

/** The rows of a {@code range}: numbers or dates, with inclusive bounds. */
record RangeRows(long size, LongFunction<JsonNode> row) {
    private static final Pattern NUMBER = Pattern.compile("[-+]?\\d{1,100}(\\.\\d{1,100})?");

    static RangeRows of(StepSource.Range range, Variables input) {
        String from = Json.toText(range.from().evaluate(input)).strip();
        String to = Json.toText(range.to().evaluate(input)).strip();
        Optional<String> increment = Optional.ofNullable(range.by())
                .map(value -> Json.toText(value.evaluate(input)).strip());
        if (NUMBER.matcher(from).matches()) {
            return ofNumbers(parseNumber(from), parseNumber(to), parseNumber(increment.orElse("1")));
        }
        try {
            return ofDateTimes(
                    DateOrDateTime.parse(from, input.getZone()),
                    DateOrDateTime.parse(to, input.getZone()),
                    PeriodDuration.parse(increment.orElse("P1D")));
        } catch (DateTimeException | ArithmeticException e) {
            throw StepException.permanent(ErrorCode.EXPRESSION, "a range takes numbers or dates: " + e.getMessage());
        }
    }

    private static BigDecimal parseNumber(String text) {
        if (!NUMBER.matcher(text).matches()) {
            throw StepException.permanent(
                    ErrorCode.EXPRESSION,
                    "the range starts at a number, but \"" + Strings.abbreviate(text, 40) + "\" is not one");
        }
        return new BigDecimal(text);
    }

    private static RangeRows ofNumbers(BigDecimal from, BigDecimal to, BigDecimal increment) {
        requireNonZeroIncrement(increment.signum());
        BigDecimal size =
                to.subtract(from).divide(increment, 0, RoundingMode.FLOOR).add(BigDecimal.ONE);
        return new RangeRows(
                size.max(BigDecimal.ZERO)
                        .min(BigDecimal.valueOf(Long.MAX_VALUE))
                        .longValue(),
                i -> Json.createNumber(from.add(increment.multiply(BigDecimal.valueOf(i)))));
    }

    private static RangeRows ofDateTimes(DateOrDateTime from, DateOrDateTime to, PeriodDuration increment) {
        int direction = from.plus(increment, 1).time().compareTo(from.time());
        requireNonZeroIncrement(direction);
        // An upper bound that is a date includes the whole day.
        ZonedDateTime end = to.isDate() && direction > 0 ? to.time().plusDays(1).minusNanos(1) : to.time();
        IntPredicate isInRange = i -> direction > 0
                ? !from.plus(increment, i).time().isAfter(end)
                : !from.plus(increment, i).time().isBefore(end);
        int low = 0;
        int high = 1;
        while (high < Integer.MAX_VALUE / 2 && isInRange.test(high)) {
            high *= 2;
        }
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (isInRange.test(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return new RangeRows(
                low, i -> TextNode.valueOf(from.plus(increment, (int) i).toString()));
    }

    private static void requireNonZeroIncrement(int direction) {
        if (direction == 0) {
            throw StepException.permanent(ErrorCode.EXPRESSION, "a range's by: cannot be zero");
        }
    }
}
