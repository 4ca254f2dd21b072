package dev.fanout.producer.internal.admin;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.time.DateOrDateTime;
import dev.fanout.internal.time.Durations;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the times that operators type. */
final class TimeArguments {
    /** Matches "2h", and "2h 5m ago" as the console prints it. */
    private static final Pattern ELAPSED_TIME = Pattern.compile("([\\d.]+ ?[a-z]+)(?: (\\d+[a-z]+))?(?: ago)?");

    private TimeArguments() {}

    /** A date is its first instant in {@code zone}. */
    static Instant parseTime(String text, ZoneId zone, Instant now) {
        return parseDateOrTime(text, zone, now).time().toInstant();
    }

    /** A date is its last second in {@code zone}. */
    static Instant parseInclusiveEnd(String text, ZoneId zone, Instant now) {
        DateOrDateTime end = parseDateOrTime(text, zone, now);
        return end.isDate()
                ? end.time()
                        .toLocalDate()
                        .plusDays(1)
                        .atStartOfDay(zone)
                        .toInstant()
                        .minusSeconds(1)
                : end.time().toInstant();
    }

    static DateOrDateTime parseDateOrTime(String text, ZoneId zone, Instant now) {
        try {
            if (text.equalsIgnoreCase("now")) {
                return new DateOrDateTime(now.atZone(zone), false);
            }
            Matcher elapsed = ELAPSED_TIME.matcher(text);
            return elapsed.matches()
                    ? new DateOrDateTime(
                            now.minus(Durations.parse(elapsed.group(1)))
                                    .minus(Durations.parse(Objects.requireNonNullElse(elapsed.group(2), "0s")))
                                    .atZone(zone),
                            false)
                    : DateOrDateTime.parse(text, zone);
        } catch (DateTimeException | BadInputException e) {
            throw new BadInputException(
                    "\"" + text + "\" is not a time; write 2024-01-31, 2024-01-31T08:00 (both in " + zone
                            + "), 2024-01-31T08:00:00Z, now, or 30m, 2h or 1d for that long ago",
                    e);
        }
    }
}
