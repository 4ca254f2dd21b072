package dev.fanout.dsl.expression.function;

import dev.fanout.internal.text.Strings;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The formats of C's {@code strftime} and {@code strptime}, in the C locale. Failures are {@link DateTimeException}s. */
final class PosixTimeFormat {
    private static final Pattern TOKEN = Pattern.compile("(?s)%([-_0]?)(.)|\\s+|.");

    private static final Map<String, String> COMPOSITES = Map.of(
            "F", "%Y-%m-%d",
            "T", "%H:%M:%S",
            "X", "%H:%M:%S",
            "R", "%H:%M",
            "D", "%m/%d/%y",
            "x", "%m/%d/%y",
            "r", "%I:%M:%S %p",
            "c", "%a %b %e %H:%M:%S %Y");

    /** A numeric conversion, with the width and the character that it is padded to. */
    private record NumericField(java.time.temporal.TemporalField field, int width, char padding) {}

    private PosixTimeFormat() {}

    static String format(ZonedDateTime time, String format) {
        return TOKEN.matcher(expandComposites(format))
                .replaceAll(token -> Matcher.quoteReplacement(
                        token.group(2) == null
                                ? token.group()
                                : formatConversion(time, token.group(1), token.group(2))));
    }

    private static String formatConversion(ZonedDateTime time, String flag, String letter) {
        NumericField numeric = findNumericField(letter);
        if (numeric != null) {
            String digits = Long.toString(time.getLong(numeric.field()));
            String padding = flag.isEmpty()
                    ? String.valueOf(numeric.padding())
                    : flag.replace("-", "").replace('_', ' ');
            return padding.repeat(Math.max(0, numeric.width() - digits.length())) + digits;
        }
        int weekday = time.getDayOfWeek().getValue();
        return switch (letter) {
            case "%" -> "%";
            case "n" -> "\n";
            case "t" -> "\t";
            case "w" -> Integer.toString(weekday % 7);
            case "C" -> Integer.toString(time.getYear() / 100);
            case "U" -> String.format(Locale.ROOT, "%02d", (time.getDayOfYear() + 6 - weekday % 7) / 7);
            case "W" -> String.format(Locale.ROOT, "%02d", (time.getDayOfYear() + 7 - weekday) / 7);
            case "P" -> time.getHour() < 12 ? "am" : "pm";
            default -> DateTimeFormatter.ofPattern(toPattern(letter), Locale.US).format(time);
        };
    }

    /** As in jq, an offset or a zone is read and not applied. A month or day that the format lacks is the first. */
    static LocalDateTime parse(String text, String format) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        TOKEN.matcher(expandComposites(format)).results().forEach(token -> appendParser(builder, token));
        try {
            TemporalAccessor parsed = builder.toFormatter(Locale.US)
                    .withResolverStyle(ResolverStyle.STRICT)
                    .parse(text.strip().replaceAll("\\s+", " "));
            if (parsed.isSupported(ChronoField.INSTANT_SECONDS) && format.contains("%s")) {
                return LocalDateTime.ofEpochSecond(parsed.getLong(ChronoField.INSTANT_SECONDS), 0, ZoneOffset.UTC);
            }
            LocalDate date = Objects.requireNonNullElseGet(
                    parsed.query(TemporalQueries.localDate()),
                    () -> LocalDate.of(
                            getOrDefault(parsed, ChronoField.YEAR, 1900),
                            getOrDefault(parsed, ChronoField.MONTH_OF_YEAR, 1),
                            getOrDefault(parsed, ChronoField.DAY_OF_MONTH, 1)));
            return date.atTime(Objects.requireNonNullElseGet(
                    parsed.query(TemporalQueries.localTime()),
                    () -> LocalTime.of(
                            getOrDefault(
                                    parsed, ChronoField.HOUR_OF_DAY, getOrDefault(parsed, ChronoField.HOUR_OF_AMPM, 0)),
                            getOrDefault(parsed, ChronoField.MINUTE_OF_HOUR, 0),
                            getOrDefault(parsed, ChronoField.SECOND_OF_MINUTE, 0))));
        } catch (DateTimeException e) {
            throw new DateTimeException(
                    "date \"" + Strings.abbreviate(text, 40) + "\" does not match format \"" + format + "\"", e);
        }
    }

    private static int getOrDefault(TemporalAccessor parsed, ChronoField field, int defaultValue) {
        return parsed.isSupported(field) ? parsed.get(field) : defaultValue;
    }

    private static void appendParser(DateTimeFormatterBuilder builder, MatchResult token) {
        String letter = token.group(2);
        if (letter == null || letter.equals("%")) {
            builder.appendPattern(token.group().isBlank() ? "[ ]" : "")
                    .appendLiteral(letter == null ? token.group().strip() : "%");
            return;
        }
        NumericField numeric = findNumericField(letter);
        if (numeric != null) {
            builder.appendValue(
                    numeric.field(), 1, numeric.width() == 0 ? 18 : numeric.width(), SignStyle.NOT_NEGATIVE);
            return;
        }
        switch (letter) {
            case "y" -> builder.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
            case "a", "A" -> builder.appendPattern("[EEEE][EEE]");
            case "b", "B", "h" -> builder.appendPattern("[MMMM][MMM]");
            case "z" -> builder.appendPattern("[XXX][XX][X]");
            default -> builder.appendPattern(toPattern(letter));
        }
    }

    private static String expandComposites(String format) {
        return TOKEN.matcher(format)
                .replaceAll(token -> token.group(2) == null ? "$0" : COMPOSITES.getOrDefault(token.group(2), "$0"));
    }

    private static @Nullable NumericField findNumericField(String letter) {
        return switch (letter) {
            case "Y" -> new NumericField(ChronoField.YEAR, 4, '0');
            case "m" -> new NumericField(ChronoField.MONTH_OF_YEAR, 2, '0');
            case "d" -> new NumericField(ChronoField.DAY_OF_MONTH, 2, '0');
            case "e" -> new NumericField(ChronoField.DAY_OF_MONTH, 2, ' ');
            case "j" -> new NumericField(ChronoField.DAY_OF_YEAR, 3, '0');
            case "H" -> new NumericField(ChronoField.HOUR_OF_DAY, 2, '0');
            case "k" -> new NumericField(ChronoField.HOUR_OF_DAY, 2, ' ');
            case "I" -> new NumericField(ChronoField.CLOCK_HOUR_OF_AMPM, 2, '0');
            case "l" -> new NumericField(ChronoField.CLOCK_HOUR_OF_AMPM, 2, ' ');
            case "M" -> new NumericField(ChronoField.MINUTE_OF_HOUR, 2, '0');
            case "S" -> new NumericField(ChronoField.SECOND_OF_MINUTE, 2, '0');
            case "s" -> new NumericField(ChronoField.INSTANT_SECONDS, 0, '0');
            case "u" -> new NumericField(ChronoField.DAY_OF_WEEK, 1, '0');
            case "G" -> new NumericField(IsoFields.WEEK_BASED_YEAR, 4, '0');
            case "V" -> new NumericField(IsoFields.WEEK_OF_WEEK_BASED_YEAR, 2, '0');
            default -> null;
        };
    }

    private static String toPattern(String letter) {
        return switch (letter) {
            case "a" -> "EEE";
            case "A" -> "EEEE";
            case "b", "h" -> "MMM";
            case "B" -> "MMMM";
            case "y" -> "uu";
            case "p" -> "a";
            case "z" -> "xx";
            case "Z" -> "z";
            default -> throw new DateTimeException("the time format %" + letter + " is not supported");
        };
    }
}
