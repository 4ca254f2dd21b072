package dev.fanout.dsl.column;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.time.ParsedTime;
import dev.fanout.dsl.time.TimeParser;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Objects;
import java.util.regex.Pattern;

/** Converts text to PostgreSQL's date and time types, in a form that no setting of the session affects. */
final class TimeConverter {
    private static final Pattern INFINITY = Pattern.compile("(?i)-?infinity");
    private static final int MIN_YEAR = -4_712;
    private static final int MAX_YEAR = 294_276;

    private static final String NO_TIME_OF_DAY = "it has no time of day; write one as 08:30 or 08:30:15";

    private TimeConverter() {}

    static String convert(String text, ColumnType.Kind kind, ZoneId zone) throws ConversionException {
        boolean isTimeOfDay = kind == ColumnType.Kind.TIME || kind == ColumnType.Kind.TIME_WITH_ZONE;
        if (isTimeOfDay && !text.matches("(?is).*(\\d:\\d|\\d\\s*[ap]\\.?m|\\dT\\d).*")) {
            throw new ConversionException(NO_TIME_OF_DAY);
        }
        if (INFINITY.matcher(text).matches()) {
            return text;
        }
        try {
            ParsedTime time = TimeParser.parse(text, zone);
            return switch (kind) {
                case DATE ->
                    format(
                            time.timeOfDay() == null
                                    ? requireNonNull(time.date())
                                    : time.toLocalDateTime(zone).toLocalDate(),
                            "");
                case TIME -> formatTimeOfDay(time, zone);
                case TIME_WITH_ZONE -> formatTimeWithOffset(time, zone);
                case TIMESTAMP -> format(time.toLocalDateTime(zone), "");
                default -> format(time.toUtcDateTime(zone), "+00");
            };
        } catch (DateTimeException e) {
            throw new ConversionException(String.valueOf(e.getMessage()));
        }
    }

    /** A zone's offset is that of the stated date, or else of today. */
    private static String formatTimeWithOffset(ParsedTime time, ZoneId jobZone) throws ConversionException {
        String timeOfDay = formatTimeOfDay(new ParsedTime(null, time.timeOfDay(), null), jobZone);
        ZoneId zone = Objects.requireNonNullElse(time.zone(), jobZone);
        LocalDate date = Objects.requireNonNullElseGet(time.date(), () -> LocalDate.now(zone));
        return timeOfDay
                + zone.getRules()
                        .getOffset(date.atStartOfDay().plus(requireNonNull(time.timeOfDay())))
                        .getId();
    }

    private static String formatTimeOfDay(ParsedTime time, ZoneId zone) throws ConversionException {
        Duration timeOfDay = time.timeOfDay();
        if (timeOfDay == null) {
            throw new ConversionException(NO_TIME_OF_DAY);
        }
        if (time.zone() == null) {
            return timeOfDay.toDays() == 1
                    ? "24:00"
                    : LocalTime.MIDNIGHT.plus(timeOfDay).toString();
        }
        if (time.date() != null) {
            return time.toLocalDateTime(zone).toLocalTime().toString();
        }
        if (zone.getRules().nextTransition(Instant.now()) != null) {
            throw new ConversionException("its offset cannot be converted to " + zone
                    + " without a date; add the date, or use a column of type timetz");
        }
        return new ParsedTime(LocalDate.now(zone), timeOfDay, time.zone())
                .toLocalDateTime(zone)
                .toLocalTime()
                .toString();
    }

    private static String format(LocalDateTime time, String offset) throws ConversionException {
        return format(time.toLocalDate(), " " + time.toLocalTime() + offset);
    }

    private static String format(LocalDate date, String suffix) throws ConversionException {
        int year = date.getYear();
        if (year < MIN_YEAR || year > MAX_YEAR) {
            throw new ConversionException("its year is out of range");
        }
        String yearOfEra = Integer.toString(year > 0 ? year : 1 - year);
        String iso = date.toString();
        return "0".repeat(Math.max(0, 4 - yearOfEra.length()))
                + yearOfEra
                + iso.substring(iso.length() - 6)
                + suffix
                + (year > 0 ? "" : " BC");
    }
}
