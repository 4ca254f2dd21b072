package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.runtime.DecimalOperators;
import dev.fanout.internal.json.Json;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Map;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;

/**
 * jq's time functions. They work on seconds since the epoch and on broken-down times: arrays of year, month from 0,
 * day, hour, minute, second, weekday and day of the year from 0. The local zone is the job's.
 */
public final class PosixTimeFunctions {
    private PosixTimeFunctions() {}

    private interface TimeFunction {
        JsonNode apply(JsonNode in, String format, Scope scope) throws JsonQueryException;
    }

    public static void addTo(Map<String, Function> functions) {
        ZoneId utc = ZoneId.of("UTC");
        functions.put("mktime/0", adaptFunction((in, format, scope) -> {
            if (!in.isArray()) {
                throw new JsonQueryTypeException("mktime requires array of 6 numbers, found %s", in);
            }
            return DecimalOperators.fromDouble((double) toTime(in, utc).toEpochSecond());
        }));
        functions.put("gmtime/0", adaptFunction((in, format, scope) -> toBrokenDownTime(in, utc)));
        functions.put(
                "localtime/0",
                adaptFunction((in, format, scope) -> toBrokenDownTime(in, DateFunctions.getZone(scope))));
        functions.put(
                "strftime/1",
                adaptFunction(
                        (in, format, scope) -> TextNode.valueOf(PosixTimeFormat.format(toTime(in, utc), format))));
        functions.put(
                "strflocaltime/1",
                adaptFunction((in, format, scope) ->
                        TextNode.valueOf(PosixTimeFormat.format(toTime(in, DateFunctions.getZone(scope)), format))));
        functions.put(
                "strptime/1",
                adaptFunction((in, format, scope) ->
                        toArray(PosixTimeFormat.parse(StringFunctions.requireText(in), format), 0)));
    }

    private static Function adaptFunction(TimeFunction function) {
        return (scope, args, in, path, output, version) ->
                FunctionAdapters.forEachCombination(scope, args, in, values -> {
                    JsonNode result;
                    try {
                        String format = values.length == 0 ? "" : StringFunctions.requireText(values[0]);
                        result = function.apply(in, format, scope);
                    } catch (DateTimeException | ArithmeticException e) {
                        throw new JsonQueryException(String.valueOf(e.getMessage()), e);
                    }
                    output.emit(result, null);
                });
    }

    private static JsonNode toBrokenDownTime(JsonNode seconds, ZoneId zone) throws JsonQueryException {
        if (!seconds.isNumber()) {
            throw new JsonQueryTypeException("a number of seconds is required, found %s", seconds);
        }
        return toArray(
                toTime(seconds, zone).toLocalDateTime(), seconds.doubleValue() - Math.floor(seconds.doubleValue()));
    }

    private static JsonNode toArray(LocalDateTime time, double fraction) {
        return Json.createArray()
                .add(time.getYear())
                .add(time.getMonthValue() - 1)
                .add(time.getDayOfMonth())
                .add(time.getHour())
                .add(time.getMinute())
                .add(DecimalOperators.fromDouble(time.getSecond() + fraction))
                .add(time.getDayOfWeek().getValue() % 7)
                .add(time.getDayOfYear() - 1);
    }

    /** A field that is out of range carries over into the next larger one, as in C's {@code timegm}. */
    private static ZonedDateTime toTime(JsonNode value, ZoneId zone) throws JsonQueryException {
        if (value.isNumber()) {
            return Instant.ofEpochSecond((long) value.doubleValue()).atZone(zone);
        }
        if (!value.isArray() || value.size() < 6 || !Json.streamValues(value).allMatch(JsonNode::isNumber)) {
            throw new JsonQueryTypeException(
                    "seconds or a broken-down time is required, found %s; use date(pattern) for ISO 8601 text", value);
        }
        return LocalDateTime.of(value.get(0).asInt(), 1, 1, 0, 0)
                .plusMonths(value.get(1).asLong())
                .plusDays(value.get(2).asLong() - 1)
                .plusHours(value.get(3).asLong())
                .plusMinutes(value.get(4).asLong())
                .plusSeconds(value.get(5).asLong())
                .atZone(zone);
    }
}
