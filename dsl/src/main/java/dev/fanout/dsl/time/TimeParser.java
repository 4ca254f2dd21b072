package dev.fanout.dsl.time;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a date or time whose meaning needs no pattern: the year comes first, or the month is a name. Failures are
 * {@link DateTimeException}s.
 */
public final class TimeParser {
    private static final int MAX_LENGTH = 200;

    private static final Pattern CLOCK_TIME = Pattern.compile(
            "(?i)(?<![\\d+-])(?<hour>\\d{1,2})(?::(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?|(?=\\s*[ap]\\.?m\\b))"
                    + "(?:\\s*(?<half>[ap])\\.?m\\b\\.?)?"
                    + "(?:\\s*(?:GMT|UTC)?(?<sign>[-+])(?<offset>\\d{1,2}(?::?\\d\\d){0,2})(?!\\d))?");

    /** ISO 8601's basic format, such as 20240305T080000. */
    private static final Pattern BASIC_TIME = Pattern.compile("^(\\d{8})[T ]?(\\d\\d)(\\d\\d)(\\d\\d)?(?![\\d:])");

    /** XML Schema's date with a zone, which does not move the date. */
    private static final Pattern DATE_WITH_OFFSET = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(Z|[-+]\\d\\d:\\d\\d)");

    private static final Pattern TOKEN = Pattern.compile(
            "(?<region>[A-Za-z]+/[A-Za-z][\\w/+-]*)|(?<number>(?:^-(?=\\d{4}))?\\d{1,9})|(?<word>[A-Za-z]+)|\\([^)]*\\)|[^-+./,:\\[\\]\\s\\p{Z}年月日]");

    private static final Pattern IGNORED_WORD =
            Pattern.compile("(?i)T|at|of|st|nd|rd|th|AD|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?");

    private final ZoneId jobZone;
    private final List<String> numbers = new ArrayList<>(3);
    private @Nullable Month month;
    private @Nullable Duration timeOfDay;
    private @Nullable ZoneId zone;
    private boolean isBeforeCommonEra;

    private TimeParser(ZoneId jobZone) {
        this.jobZone = jobZone;
    }

    /** {@code jobZone} only resolves an ambiguous zone abbreviation. */
    public static ParsedTime parse(String text, ZoneId jobZone) {
        if (text.length() > MAX_LENGTH) {
            throw newFormatError();
        }
        Matcher dateWithOffset = DATE_WITH_OFFSET.matcher(text.strip());
        if (dateWithOffset.matches()) {
            return new ParsedTime(
                    parse(dateWithOffset.group(1), jobZone).date(), null, ZoneOffset.of(dateWithOffset.group(2)));
        }
        TimeParser parser = new TimeParser(jobZone);
        String extended = BASIC_TIME
                .matcher(text.replace('\u202F', ' ').strip())
                .replaceFirst(basic -> basic.group(4) == null ? "$1 $2:$3" : "$1 $2:$3:$4");
        for (Matcher token = TOKEN.matcher(parser.extractClockTime(extended)); token.find(); ) {
            parser.readToken(token);
        }
        boolean isTimeOnly = parser.timeOfDay != null && parser.numbers.isEmpty() && parser.month == null;
        return new ParsedTime(isTimeOnly ? null : parser.buildDate(), parser.timeOfDay, parser.zone);
    }

    /** Reads the time of day and its offset, and returns the rest of the text. */
    private String extractClockTime(String text) {
        Matcher clock = CLOCK_TIME.matcher(text);
        if (!clock.find()) {
            return text;
        }
        int hour = Integer.parseInt(clock.group("hour"));
        int minute = Integer.parseInt(Objects.requireNonNullElse(clock.group("minute"), "0"));
        int second = Integer.parseInt(Objects.requireNonNullElse(clock.group("second"), "0"));
        String nanos = (Objects.requireNonNullElse(clock.group("fraction"), "") + "000000000").substring(0, 9);
        if (clock.group("half") != null) {
            hour = hour > 12 ? 25 : hour % 12 + (clock.group("half").equalsIgnoreCase("p") ? 12 : 0);
        }
        timeOfDay = Duration.ofSeconds(3_600L * hour + 60L * minute + second, Integer.parseInt(nanos));
        if (minute > 59 || second > 60 || timeOfDay.compareTo(Duration.ofDays(1)) > 0) {
            throw new DateTimeException("no such time of day exists");
        }
        if (clock.group("sign") != null) {
            String digits = clock.group("offset").replace(":", "");
            zone = ZoneOffset.of(clock.group("sign") + (digits.length() % 2 == 0 ? "" : "0") + digits);
        }
        return text.substring(0, clock.start()) + " " + text.substring(clock.end());
    }

    private void readToken(Matcher token) {
        if (token.group("number") != null) {
            numbers.add(token.group());
        } else if (token.group("word") != null) {
            readWord(token.group());
        } else if (token.group("region") != null && ZoneId.getAvailableZoneIds().contains(token.group())) {
            zone = zone == null ? ZoneId.of(token.group()) : zone;
        } else if (token.group().matches("\\([A-Za-z ]+\\)") && zone == null) {
            readWord(token.group().substring(1, token.group().length() - 1));
        } else if (!token.group().startsWith("(") || zone == null) {
            throw newFormatError();
        }
    }

    private void readWord(String word) {
        if (IGNORED_WORD.matcher(word).matches()) {
            return;
        }
        String upperCase = word.toUpperCase(Locale.ROOT);
        Optional<Month> namedMonth = Stream.of(Month.values())
                .filter(candidate -> upperCase.length() >= 3 && candidate.name().startsWith(upperCase))
                .findFirst();
        if (upperCase.equals("BC")) {
            isBeforeCommonEra = true;
        } else if (namedMonth.isPresent() && month == null) {
            month = namedMonth.get();
        } else if (zone == null) {
            zone = ZoneAbbreviations.resolve(word, jobZone)
                    .orElseThrow(() -> timeOfDay != null && word.matches("[A-Z]{2,5}")
                            ? new DateTimeException("the zone " + word + " is unknown; replace it with its offset")
                            : newFormatError());
        } else if (!upperCase.matches("[A-Z]{2,4}T|UTC|MSK")) {
            // Only an abbreviation can follow an offset, and the offset decides.
            throw newFormatError();
        }
    }

    private LocalDate buildDate() {
        if (month == null && numbers.size() == 1 && numbers.get(0).matches("\\d{8}")) {
            int digits = Integer.parseInt(numbers.get(0));
            return createDate(digits / 10_000, digits / 100 % 100, digits % 100);
        }
        if (numbers.size() != (month == null ? 3 : 2)) {
            throw newFormatError();
        }
        int[] values = numbers.stream().mapToInt(Integer::parseInt).toArray();
        if (numbers.get(0).length() >= 4) {
            return createDate(values[0], month == null ? values[1] : month.getValue(), values[values.length - 1]);
        }
        if (month == null) {
            throw new DateTimeException("the order of its day and month is ambiguous; read it with parse_date and its"
                    + " pattern, such as parse_date(\"dd.MM.yyyy\") or parse_date(\"MM/dd/yy\")");
        }
        int year = numbers.get(1).length() <= 2 ? TwoDigitYears.expandYear(values[1]) : values[1];
        return createDate(year, month.getValue(), values[0]);
    }

    private LocalDate createDate(int year, int monthOfYear, int day) {
        try {
            return LocalDate.of(isBeforeCommonEra ? 1 - year : year, monthOfYear, day);
        } catch (DateTimeException e) {
            throw new DateTimeException(
                    "no such date exists; for another order than year, month, day, use parse_date", e);
        }
    }

    private static DateTimeException newFormatError() {
        return new DateTimeException("write a date as 2024-03-05 or 5 Mar 2024, or read it with parse_date(pattern),"
                + " parse_date(\"seconds\") or parse_date(\"millis\")");
    }
}
