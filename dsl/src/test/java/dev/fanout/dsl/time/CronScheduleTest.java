package dev.fanout.dsl.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronScheduleTest {
    private static List<String> listFireTimes(String schedule, String zone, String after, int count) {
        CronSchedule cron = CronSchedule.parse(schedule, ZoneId.of(zone));
        return Stream.iterate(LocalDateTime.parse(after).atZone(ZoneId.of(zone)).toInstant(), cron::getNextFireTime)
                .skip(1)
                .limit(count)
                .map(fireTime -> fireTime.atZone(ZoneId.of(zone))
                        .toOffsetDateTime()
                        .toString()
                        .substring(5))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 2 * * *  | America/New_York    | 2024-03-09T00:00 | 03-09T02:30-05:00 03-10T03:00-04:00 03-11T02:30-04:00
            30 2 * * *  | America/New_York    | 2024-11-02T00:00 | 11-02T02:30-04:00 11-03T02:30-05:00 11-04T02:30-05:00
            30 1 * * *  | America/New_York    | 2024-11-02T00:00 | 11-02T01:30-04:00 11-03T01:30-04:00 11-04T01:30-05:00
            0 0 * * *   | Africa/Cairo        | 2024-04-24T12:00 | 04-25T00:00+02:00 04-26T01:00+03:00 04-27T00:00+03:00
            0 0 * * *   | Africa/Cairo        | 2024-10-30T12:00 | 10-31T00:00+03:00 11-01T00:00+02:00 11-02T00:00+02:00
            15 2 * * *  | Australia/Lord_Howe | 2024-10-05T00:00 | 10-05T02:15+10:30 10-06T02:30+11:00 10-07T02:15+11:00
            45 1 * * *  | Australia/Lord_Howe | 2024-04-06T00:00 | 04-06T01:45+11:00 04-07T01:45+11:00 04-08T01:45+10:30
            30 * * * *  | America/New_York    | 2024-03-10T01:00 | 03-10T01:30-05:00 03-10T03:30-04:00 03-10T04:30-04:00
            0 0 13 * 5  | UTC                 | 2024-10-05T00:00 | 10-11T00:00Z 10-13T00:00Z 10-18T00:00Z
            0 0 3 * * ? | UTC                 | 2024-01-01T03:00 | 01-02T03:00Z 01-03T03:00Z 01-04T03:00Z
            0 0 3 ? * sat-SUN | UTC           | 2024-01-01T00:00 | 01-06T03:00Z 01-07T03:00Z 01-13T03:00Z
            0 0 * * 7   | UTC                 | 2024-01-01T00:00 | 01-07T00:00Z 01-14T00:00Z 01-21T00:00Z
            5/20 9 1 JAN,6 * | UTC            | 2024-01-01T09:30 | 01-01T09:45Z 06-01T09:05Z 06-01T09:25Z
            0 0 29 2 *  | UTC                 | 2096-03-01T00:00 | 02-29T00:00Z 02-29T00:00Z 02-29T00:00Z
            """)
    void fireTimesMatchExpectedSequence(String schedule, String zone, String after, String expected) {
        assertThat(String.join(" ", listFireTimes(schedule, zone, after, 3))).isEqualTo(expected);
    }

    @Test
    void everyMinuteScheduleFiresInBothOffsetsOfDstOverlap() {
        List<String> fireTimes = listFireTimes("* * * * *", "America/New_York", "2024-11-03T00:59", 121);

        assertThat(fireTimes)
                .doesNotHaveDuplicates()
                .contains("11-03T01:30-04:00", "11-03T01:30-05:00")
                .endsWith("11-03T02:00-05:00");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0 31 2 *   | never fires
            0 0 3 ? * 2  | name the weekday
            * * * *      | five fields
            */90 * * * * | not a valid minute
            0 5-1 * * *  | not a valid hour
            0 0 L * *    | not a valid day
            """)
    void invalidSchedulesAreRejected(String schedule, String reason) {
        assertThatThrownBy(() -> CronSchedule.parse(schedule, ZoneOffset.UTC)).hasMessageContaining(reason);
    }

    @Provide
    Arbitrary<ZoneId> generateZones() {
        return Arbitraries.of(
                        "America/New_York",
                        "Africa/Cairo",
                        "Australia/Lord_Howe",
                        "Europe/London",
                        "America/Havana",
                        "Asia/Shanghai")
                .map(ZoneId::of);
    }

    @Property(seed = "5", tries = 200)
    void fixedTimeScheduleFiresOncePerDay(
            @ForAll("generateZones") ZoneId zone,
            @ForAll @IntRange(max = 23) int hour,
            @ForAll @IntRange(max = 59) int minute) {
        CronSchedule cron = CronSchedule.parse(minute + " " + hour + " * * *", zone);
        LocalDate first = LocalDate.of(2024, 1, 1);

        Stream<LocalDate> days = Stream.iterate(
                        first.atStartOfDay(zone).toInstant().minusSeconds(1), cron::getNextFireTime)
                .skip(1)
                .limit(366)
                .map(fireTime -> LocalDate.ofInstant(fireTime, zone));

        assertThat(days).isEqualTo(first.datesUntil(first.plusYears(1)).toList());
    }

    @Property(seed = "6", tries = 200)
    void latestMissedFireTimeMatchesLinearSearch(
            @ForAll("generateZones") ZoneId zone,
            @ForAll @IntRange(max = 31_000_000) int start,
            @ForAll @IntRange(max = 900_000) int downtime) {
        CronSchedule cron = CronSchedule.parse("10,40 1-2 * * 0,3", zone);
        Instant after = Instant.parse("2024-01-01T00:00:00.5Z").plusSeconds(start);
        Instant until = after.plusSeconds(downtime);

        assertThat(cron.findLatestFireTime(after, until))
                .isEqualTo(Stream.iterate(
                                cron.getNextFireTime(after),
                                fireTime -> !fireTime.isAfter(until),
                                cron::getNextFireTime)
                        .reduce((earlier, later) -> later));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @daily            | 2024-03-06T00:00:00Z
            @HOURLY           | 2024-03-05T09:00:00Z
            @weekly           | 2024-03-10T00:00:00Z
            @monthly          | 2024-04-01T00:00:00Z
            @yearly           | 2025-01-01T00:00:00Z
            0 0 9 ? * MON#1   | 2024-04-01T09:00:00Z
            0 9 */2 * WED     | 2024-03-13T09:00:00Z
            0 9 1-7 * MON     | 2024-03-05T09:00:00Z
            """)
    void scheduleGivesDocumentedNextFireTime(String text, Instant expected) {
        CronSchedule schedule = CronSchedule.parse(text, ZoneId.of("UTC"));
        schedule.requireUnambiguous();

        assertThat(CronSchedule.fromString(schedule.toString()).getNextFireTime(Instant.parse("2024-03-05T08:30:00Z")))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0 0 9 1-7 * MON", "0 0 9 * * */2", "0 0 9 * * SUN/2"})
    void sixFieldsThatSpringReadsDifferentlyAreRejected(String text) {
        assertThatThrownBy(CronSchedule.parse(text, ZoneId.of("UTC"))::requireUnambiguous)
                .hasMessageContaining("is ambiguous: Spring");
    }
}
