package dev.fanout.dsl.time;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.text.NameSuggester;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A cron schedule in a zone: five fields, or six with seconds first. */
public final class CronSchedule {
    /** The longest interval between matches is that of a fifth weekday in February, across a non-leap century year. */
    private static final int SEARCH_YEARS = 41;

    private static final Map<String, String> MACROS = Map.of(
            "@yearly",
            "0 0 1 1 *",
            "@annually",
            "0 0 1 1 *",
            "@monthly",
            "0 0 1 * *",
            "@weekly",
            "0 0 * * 0",
            "@daily",
            "0 0 * * *",
            "@midnight",
            "0 0 * * *",
            "@hourly",
            "0 * * * *");

    /** Weekday items whose meaning depends on whether the week starts on Sunday or, as in Spring, on Monday. */
    private static final Pattern WEEK_START_DEPENDENT =
            Pattern.compile("(?i)[*?]/(?!1$)\\d+|SUN/\\d+|SUN-(SUN|0)(/\\d+)?");

    private static final Pattern NTH_WEEKDAY = Pattern.compile("(\\w+)#([1-5])");

    private final String text;
    private final ZoneId zone;
    private final BitSet seconds;
    private final BitSet minutes;
    private final BitSet hours;
    private final BitSet days;
    private final BitSet months;
    private final BitSet weekdays;

    /** 1 for the first such weekday of a month, and so on; 0 for every one. */
    private final int weekdayOrdinal;

    private final boolean eitherDayMatches;
    private final boolean followsElapsedTime;

    private CronSchedule(String text, ZoneId zone, List<String> fields) {
        this.text = text;
        this.zone = zone;
        seconds = CronField.SECOND.parse(fields.get(0));
        minutes = CronField.MINUTE.parse(fields.get(1));
        hours = CronField.HOUR.parse(fields.get(2));
        days = CronField.DAY.parse(fields.get(3));
        months = CronField.MONTH.parse(fields.get(4));
        Matcher nthWeekday = NTH_WEEKDAY.matcher(fields.get(5));
        weekdays = CronField.WEEKDAY.parse(nthWeekday.matches() ? nthWeekday.group(1) : fields.get(5));
        weekdayOrdinal = nthWeekday.matches() ? Integer.parseInt(nthWeekday.group(2)) : 0;
        eitherDayMatches = isRestricted(fields.get(3)) && isRestricted(fields.get(5));
        followsElapsedTime = fields.get(2).startsWith("*") || hours.cardinality() == 24;
    }

    /** Parses a schedule, or throws a {@link BadInputException} with the likely fix. */
    public static CronSchedule parse(String text, ZoneId zone) {
        String expanded = MACROS.getOrDefault(text.strip().toLowerCase(Locale.ROOT), text.strip());
        if (expanded.startsWith("@")) {
            throw new BadInputException("unknown macro " + expanded
                    + NameSuggester.suggestOrList(expanded, new TreeSet<>(MACROS.keySet())));
        }
        List<String> fields = new ArrayList<>(List.of(expanded.split("\\s+", -1)));
        if (fields.size() == 5) {
            fields.add(0, "0");
        }
        if (fields.size() != 6) {
            throw new BadInputException("a schedule has five fields (minute hour day month weekday), or six with"
                    + " seconds first, as in \"0 3 * * *\"; found " + fields.size());
        }
        if (text.contains("?") && fields.get(5).matches("[^#]*\\d.*")) {
            throw new BadInputException(
                    "with ?, name the weekday (MON, TUE, …): Quartz counts Sunday as 1, and cron as 0");
        }
        CronSchedule cron = new CronSchedule(text.strip(), zone, fields);
        if (cron.findFirstMatch(LocalDateTime.of(2000, 1, 1, 0, 0), LocalDateTime.of(2030, 1, 1, 0, 0))
                .isEmpty()) {
            throw new BadInputException("the schedule \"" + text + "\" never fires: no such day exists");
        }
        return cron;
    }

    /**
     * Throws a {@link BadInputException} if this has six fields, as Spring's schedules do, and Spring interprets it
     * differently.
     */
    public void requireUnambiguous() {
        List<String> fields = List.of(text.split("\\s+", -1));
        if (fields.size() != 6) {
            return;
        }
        if (eitherDayMatches) {
            throw new BadInputException(
                    "\"%s\" is ambiguous: Spring fires when both the day and the weekday match, and cron when either does. For either, write five fields. For the first Monday of a month, write * as the day and MON#1 as the weekday"
                            .formatted(text));
        }
        if (Stream.of(fields.get(5).split(",", -1)).anyMatch(WEEK_START_DEPENDENT.asMatchPredicate())) {
            throw new BadInputException(
                    "\"%s\" is ambiguous: Spring counts weekdays from Monday, and cron from Sunday. List the weekdays, as in MON,WED,FRI"
                            .formatted(text));
        }
    }

    /** Parses the output of {@link #toString}. */
    public static CronSchedule fromString(String schedule) {
        int lastSpace = schedule.lastIndexOf(' ');
        return parse(schedule.substring(0, lastSpace), ZoneId.of(schedule.substring(lastSpace + 1)));
    }

    private static boolean isRestricted(String field) {
        return !field.startsWith("*") && !field.equals("?");
    }

    /**
     * Returns the first fire time after {@code after}. A fixed time in a DST gap fires at the end of the gap, and one
     * in an overlap fires at its first occurrence. With {@code *} hours, fire times follow elapsed time.
     */
    public Instant getNextFireTime(Instant after) {
        ZoneRules rules = zone.getRules();
        Instant from = after.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        while (true) {
            ZoneOffset offset = rules.getOffset(from);
            LocalDateTime start = LocalDateTime.ofInstant(from, offset);
            ZoneOffsetTransition previousTransition = rules.previousTransition(from.plusSeconds(1));
            if (previousTransition != null && !followsElapsedTime) {
                if (previousTransition.isGap()
                        && previousTransition.getInstant().equals(from)
                        && findFirstMatch(previousTransition.getDateTimeBefore(), previousTransition.getDateTimeAfter())
                                .isPresent()) {
                    return from;
                }
                if (previousTransition.isOverlap() && start.isBefore(previousTransition.getDateTimeBefore())) {
                    start = previousTransition.getDateTimeBefore();
                }
            }
            ZoneOffsetTransition nextTransition = rules.nextTransition(from);
            LocalDateTime end =
                    nextTransition == null ? start.plusYears(SEARCH_YEARS) : nextTransition.getDateTimeBefore();
            Optional<LocalDateTime> match = findFirstMatch(start, end);
            if (match.isPresent()) {
                return match.get().toInstant(offset);
            }
            from = end.toInstant(offset);
        }
    }

    /**
     * Returns the latest fire time in {@code (after, until]}. Uses exponential search backwards from {@code until}, so
     * a long interval is cheap.
     */
    public Optional<Instant> findLatestFireTime(Instant after, Instant until) {
        if (getNextFireTime(after).isAfter(until)) {
            return Optional.empty();
        }
        for (long lookBackSeconds = 1; ; lookBackSeconds *= 2) {
            Instant fireTime = getNextFireTime(until.minusSeconds(lookBackSeconds));
            if (!fireTime.isAfter(until)) {
                for (Instant nextFireTime = getNextFireTime(fireTime);
                        !nextFireTime.isAfter(until);
                        nextFireTime = getNextFireTime(nextFireTime)) {
                    fireTime = nextFireTime;
                }
                return Optional.of(fireTime);
            }
        }
    }

    private Optional<LocalDateTime> findFirstMatch(LocalDateTime start, LocalDateTime end) {
        LocalDateTime time = start;
        while (time.isBefore(end)) {
            if (!matchesDate(time.toLocalDate())) {
                time = time.truncatedTo(ChronoUnit.DAYS).plusDays(1);
            } else if (!hours.get(time.getHour())) {
                time = time.truncatedTo(ChronoUnit.HOURS).plusHours(1);
            } else if (!minutes.get(time.getMinute())) {
                time = time.truncatedTo(ChronoUnit.MINUTES).plusMinutes(1);
            } else if (!seconds.get(time.getSecond())) {
                time = time.plusSeconds(1);
            } else {
                return Optional.of(time);
            }
        }
        return Optional.empty();
    }

    private boolean matchesDate(LocalDate date) {
        int weekday = date.getDayOfWeek().getValue();
        boolean onWeekday = (weekdays.get(weekday) || weekdays.get(weekday % 7))
                && (weekdayOrdinal == 0 || weekdayOrdinal == (date.getDayOfMonth() + 6) / 7);
        boolean onDay = days.get(date.getDayOfMonth());
        return months.get(date.getMonthValue()) && (eitherDayMatches ? onDay || onWeekday : onDay && onWeekday);
    }

    @Override
    public String toString() {
        return text + " " + zone.getId();
    }
}
