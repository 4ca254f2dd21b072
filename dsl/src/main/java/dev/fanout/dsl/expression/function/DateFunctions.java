package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.runtime.DecimalOperators;
import dev.fanout.dsl.time.DateOrDateTime;
import dev.fanout.dsl.time.PeriodDuration;
import dev.fanout.dsl.time.TwoDigitYears;
import dev.fanout.dsl.time.ZoneAbbreviations;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/** {@code date}, {@code parse_date} and {@code shift}, in the job's zone. */
public final class DateFunctions {
    /** The variable that stores the job's zone. Its name is not a valid jq identifier. */
    public static final String ZONE_VARIABLE = "@zone";

    private static final Pattern LITERAL = Pattern.compile("'[^']*'");

    private static final Pattern LITERAL_OR_YEAR = Pattern.compile("'[^']*'|y+|u+");
    private static final Pattern ABBREVIATION = Pattern.compile("(?<![A-Za-z/_])[A-Za-z]{2,4}(?![A-Za-z/_]|[-+]\\d)");

    private static final double MAX_EPOCH_MILLIS = 253_402_300_799_999d;

    private DateFunctions() {}

    private interface DateFunction {
        String apply(String in, String argument, ZoneId zone);
    }

    public static void addTo(Map<String, Function> functions) {
        functions.put("date/1", adaptFunction((in, pattern, zone) -> format(DateOrDateTime.parse(in, zone), pattern)));
        functions.put(
                "parse_date/1",
                adaptFunction(
                        (in, pattern, zone) -> parse(in.strip(), pattern, zone).toString()));
        functions.put(
                "shift/1",
                adaptFunction((in, period, zone) -> DateOrDateTime.parse(in, zone)
                        .plus(PeriodDuration.parse(period), 1)
                        .toString()));
    }

    public static ZoneId getZone(Scope scope) {
        return ZoneId.of(scope.getValue(ZONE_VARIABLE).asText());
    }

    /** Null passes through, so that a missing date and the first run's {@code $run.previous} stay null. */
    private static Function adaptFunction(DateFunction function) {
        return FunctionAdapters.of((scope, in, argument) -> {
            try {
                return List.of(
                        in.isNull() ? in : TextNode.valueOf(function.apply(Json.toText(in), argument, getZone(scope))));
            } catch (DateTimeException | IllegalArgumentException | ArithmeticException e) {
                throw new JsonQueryException(String.valueOf(e.getMessage()), e);
            }
        });
    }

    private static String format(DateOrDateTime dateTime, String pattern) {
        return switch (pattern) {
            case "seconds" -> Long.toString(dateTime.time().toEpochSecond());
            case "millis" -> Long.toString(dateTime.time().toInstant().toEpochMilli());
            default ->
                createFormatterBuilder(pattern)
                        .toFormatter(Locale.ENGLISH)
                        .format(
                                isUtcPattern(pattern)
                                        ? dateTime.time().withZoneSameInstant(ZoneOffset.UTC)
                                        : dateTime.time());
        };
    }

    private static DateOrDateTime parse(String text, String pattern, ZoneId zone) {
        if (pattern.equals("seconds") || pattern.equals("millis")) {
            double millis = DecimalOperators.parse(text)
                            .orElseThrow(() -> new DateTimeException(
                                    "\"" + Strings.abbreviate(text, 60) + "\" is not a number of " + pattern))
                            .doubleValue()
                    * (pattern.equals("seconds") ? 1000 : 1);
            if (Math.abs(millis) > MAX_EPOCH_MILLIS) {
                throw new DateTimeException(
                        Strings.abbreviate(text, 60) + " " + pattern + " is beyond the year 9999; for "
                                + (pattern.equals("seconds")
                                        ? "milliseconds, write parse_date(\"millis\")"
                                        : "a smaller unit, divide it first"));
            }
            return new DateOrDateTime(Instant.ofEpochMilli(Math.round(millis)).atZone(zone), false);
        }
        String letters = LITERAL.matcher(pattern).replaceAll("");
        DateTimeFormatterBuilder builder = createFormatterBuilder(pattern);
        if (letters.contains("y")) {
            builder.parseDefaulting(ChronoField.ERA, 1);
        }
        if (!letters.matches(".*[dDw].*")) {
            builder.parseDefaulting(ChronoField.MONTH_OF_YEAR, 1).parseDefaulting(ChronoField.DAY_OF_MONTH, 1);
        }
        boolean hasAbbreviation = letters.matches("[^z]*z{1,3}[^z]*");
        String resolved = hasAbbreviation ? replaceAbbreviations(text, zone) : text;
        try {
            TemporalAccessor parsed = builder.toFormatter(Locale.ENGLISH)
                    .withResolverStyle(ResolverStyle.STRICT)
                    .parse(resolved);
            ZoneId region = parsed.query(TemporalQueries.zoneId());
            if (hasAbbreviation
                    && region != null
                    && !resolved.contains(region.getId())
                    && !region.getRules().isFixedOffset()) {
                throw new DateTimeException("its zone abbreviation is unknown; replace it with its offset");
            }
            if (parsed.query(TemporalQueries.localDate()) == null) {
                throw new DateTimeException("the pattern needs a year, and a month if it has a day");
            }
            if (parsed.get(ChronoField.YEAR) < 100 && !letters.matches(".*(yyyy|uuuu).*")) {
                throw new DateTimeException("write yy for a two-digit year");
            }
            return isUtcPattern(pattern)
                    ? new DateOrDateTime(
                            DateOrDateTime.of(parsed, ZoneOffset.UTC).time().withZoneSameInstant(zone), false)
                    : DateOrDateTime.of(parsed, zone);
        } catch (DateTimeException e) {
            String reason = e instanceof DateTimeParseException syntax && syntax.getCause() == null
                    ? "it differs at character " + (syntax.getErrorIndex() + 1)
                    : Objects.requireNonNullElse(e.getCause(), e).getMessage();
            throw new DateTimeException(
                    "\"%s\" does not match the pattern \"%s\": %s"
                            .formatted(Strings.abbreviate(text, 60), pattern, reason),
                    e);
        }
    }

    /** A literal Z after a time of day conventionally means UTC, but Java's formatter treats it as plain text. */
    private static boolean isUtcPattern(String pattern) {
        return pattern.matches(".*[msS]'Z'");
    }

    /**
     * Replaces zone abbreviations with offsets, because Java resolves an abbreviation to an arbitrary region that uses
     * it.
     */
    private static String replaceAbbreviations(String text, ZoneId zone) {
        return ABBREVIATION
                .matcher(text.replaceAll("(?:GMT|UTC)([-+])(\\d)\\b(?!:)", "$10$2:00"))
                .replaceAll(word -> ZoneAbbreviations.resolve(word.group(), zone)
                        .map(ZoneOffset::getId)
                        .orElse(word.group()));
    }

    /** Appends a pattern, with a two-digit year in the sliding window and not in the years from 2000. */
    private static DateTimeFormatterBuilder appendPattern(DateTimeFormatterBuilder builder, String pattern) {
        int appendedLength = 0;
        for (Matcher token = LITERAL_OR_YEAR.matcher(pattern); token.find(); ) {
            if (token.group().equals("yy") || token.group().equals("uu")) {
                builder.appendPattern(pattern.substring(appendedLength, token.start()))
                        .appendValueReduced(ChronoField.YEAR, 2, 2, TwoDigitYears.getFirstYear());
                appendedLength = token.end();
            }
        }
        return builder.appendPattern(pattern.substring(appendedLength));
    }

    /** Rejects misused YYYY, DD, mm and hh. They often give the correct result, which hides the error. */
    private static DateTimeFormatterBuilder createFormatterBuilder(String pattern) {
        String letters = LITERAL.matcher(pattern).replaceAll("");
        if ((letters.contains("Y") && !letters.contains("w")) || (letters.contains("D") && letters.contains("M"))) {
            throw new DateTimeException(
                    "in \"" + pattern + "\", write yyyy for the year and dd for the day of the month");
        }
        if (letters.contains("m") && letters.matches(".*[yd].*") && !letters.matches(".*[HhKk].*")) {
            throw new DateTimeException("in \"" + pattern + "\", write MM for the month; mm is the minute");
        }
        if (letters.contains("h") && !letters.contains("a")) {
            throw new DateTimeException("in \"" + pattern + "\", write HH for the hour, or add a for AM and PM");
        }
        try {
            return appendPattern(new DateTimeFormatterBuilder().parseCaseInsensitive(), pattern);
        } catch (IllegalArgumentException e) {
            throw new DateTimeException(
                    "\"" + pattern + "\" is not a valid pattern (" + e.getMessage()
                            + "); put literal letters in single quotes, as in 'T'",
                    e);
        }
    }
}
