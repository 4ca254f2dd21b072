package dev.fanout.dsl.time;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Period;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An ISO 8601 period such as {@code P1M}, {@code -P1D} or {@code P1DT12H}. Days are calendar days; hours are elapsed
 * time.
 */
public record PeriodDuration(Period period, Duration duration) {
    private static final Pattern PARTS = Pattern.compile("([-+]?P)([^T]*)(T.+)?", Pattern.CASE_INSENSITIVE);

    public static PeriodDuration parse(String text) {
        Matcher parts = PARTS.matcher(text.strip());
        try {
            if (parts.matches() && (!parts.group(2).isEmpty() || parts.group(3) != null)) {
                return new PeriodDuration(
                        parts.group(2).isEmpty() ? Period.ZERO : Period.parse(parts.group(1) + parts.group(2)),
                        parts.group(3) == null ? Duration.ZERO : Duration.parse(parts.group(1) + parts.group(3)));
            }
        } catch (DateTimeParseException e) {
            throw newFormatError(text);
        }
        throw newFormatError(text);
    }

    private static DateTimeException newFormatError(String text) {
        return new DateTimeException("\"" + text + "\" is not an ISO 8601 period such as P1D, -P1M or PT6H");
    }
}
