package dev.fanout.internal.time;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats durations such as {@code 500ms}, {@code 2s}, {@code 5m}, {@code 1h}, {@code 14d}. */
public final class Durations {
    private static final Pattern DURATION_PATTERN = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) ?(ms|s|m|h|d)");
    private static final Map<String, Long> UNIT_MILLIS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    private Durations() {}

    public static Duration parse(String text) {
        Matcher matcher = DURATION_PATTERN.matcher(text.strip());
        if (!matcher.matches()) {
            throw new BadInputException(
                    "\"" + text + "\" is not a duration; write a number and a unit, as in 500ms, 2s, 5m, 1h or 14d");
        }
        return Duration.ofMillis(
                Math.round(Double.parseDouble(matcher.group(1)) * requireNonNull(UNIT_MILLIS.get(matcher.group(2)))));
    }

    /** Formats {@code duration} using its two largest units. */
    public static String format(Duration duration) {
        long millis = Math.max(0, duration.toMillis());
        if (millis < 1_000) {
            return millis + "ms";
        }
        if (millis < 10_000 && millis % 1_000 >= 100) {
            return millis / 1_000 + "." + millis % 1_000 / 100 + "s";
        }
        if (duration.toMinutes() == 0) {
            return duration.toSeconds() + "s";
        }
        if (duration.toHours() == 0) {
            return formatUnitPair(duration.toMinutes() + "m", duration.toSecondsPart(), "s");
        }
        return duration.toDays() == 0
                ? formatUnitPair(duration.toHours() + "h", duration.toMinutesPart(), "m")
                : formatUnitPair(duration.toDays() + "d", duration.toHoursPart(), "h");
    }

    private static String formatUnitPair(String majorPart, int minorCount, String unit) {
        return minorCount == 0 ? majorPart : majorPart + " " + minorCount + unit;
    }
}
