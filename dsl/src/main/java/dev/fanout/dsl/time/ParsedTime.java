package dev.fanout.dsl.time;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a date or time that a text states.
 *
 * @param timeOfDay the time since midnight, which is a whole day for 24:00
 */
public record ParsedTime(
        @Nullable LocalDate date,
        @Nullable Duration timeOfDay,
        @Nullable ZoneId zone) {

    /** Returns the date and time as they are in {@code jobZone}. Text without a zone is already in it. */
    public LocalDateTime toLocalDateTime(ZoneId jobZone) {
        return zone == null
                ? toUnconvertedDateTime()
                : toUnconvertedDateTime()
                        .atZone(zone)
                        .withZoneSameInstant(jobZone)
                        .toLocalDateTime();
    }

    public LocalDateTime toUtcDateTime(ZoneId jobZone) {
        return LocalDateTime.ofInstant(
                toUnconvertedDateTime().atZone(zone == null ? jobZone : zone).toInstant(), ZoneOffset.UTC);
    }

    private LocalDateTime toUnconvertedDateTime() {
        if (date == null) {
            throw new DateTimeException("it has no date");
        }
        return date.atStartOfDay().plus(timeOfDay == null ? Duration.ZERO : timeOfDay);
    }
}
