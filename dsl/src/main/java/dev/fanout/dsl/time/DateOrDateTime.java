package dev.fanout.dsl.time;

import dev.fanout.internal.text.Strings;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;

/** A date or a date-time in the job's zone. Its string form is the ISO 8601 text that expressions use. */
public record DateOrDateTime(ZonedDateTime time, boolean isDate) {
    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    /** Parses ISO 8601. A time with no offset is interpreted in {@code zone}. */
    public static DateOrDateTime parse(String text, ZoneId zone) {
        try {
            return of(ISO.parse(text.strip().replace(' ', 'T')), zone);
        } catch (DateTimeParseException e) {
            throw new DateTimeException(
                    "\"" + Strings.abbreviate(text, 40)
                            + "\" is not an ISO 8601 date or time such as 2024-01-31 or 2024-01-31T08:00:00Z; read it with parse_date(pattern) first",
                    e);
        }
    }

    public static DateOrDateTime of(TemporalAccessor parsed, ZoneId zone) {
        LocalDate date = LocalDate.from(parsed);
        LocalTime time = parsed.query(TemporalQueries.localTime());
        if (time == null) {
            return new DateOrDateTime(date.atStartOfDay(zone), true);
        }
        ZoneId sourceZone = Objects.requireNonNullElse(
                parsed.query(TemporalQueries.offset()),
                Objects.requireNonNullElse(parsed.query(TemporalQueries.zoneId()), zone));
        return new DateOrDateTime(date.atTime(time).atZone(sourceZone).withZoneSameInstant(zone), false);
    }

    /**
     * Adds {@code amount} multiplied by {@code multiplier} in one operation, so that months counted from the 31st do not
     * drift to the 28th.
     */
    public DateOrDateTime plus(PeriodDuration amount, int multiplier) {
        Period period = amount.period().multipliedBy(multiplier);
        if (isDate && amount.duration().isZero()) {
            return new DateOrDateTime(time.toLocalDate().plus(period).atStartOfDay(time.getZone()), true);
        }
        return new DateOrDateTime(time.plus(period).plus(amount.duration().multipliedBy(multiplier)), false);
    }

    @Override
    public String toString() {
        return isDate ? time.toLocalDate().toString() : DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }
}
