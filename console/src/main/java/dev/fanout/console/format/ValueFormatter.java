package dev.fanout.console.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.RunSummary;
import dev.fanout.api.TaskDetails;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.time.Durations;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Formats values for command output and the console. */
public final class ValueFormatter {
    private static final DateTimeFormatter TIME_FORMAT =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ssXXX", Locale.ROOT);

    private ValueFormatter() {}

    /** Property names are in snake case, like the columns of the SQL views. */
    public static String formatJson(Object value) {
        try {
            return SnakeCaseMapperHolder.MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ObjectReader createReader(Class<?> type) {
        return SnakeCaseMapperHolder.MAPPER.readerFor(type);
    }

    private static final class SnakeCaseMapperHolder {
        static final ObjectMapper MAPPER =
                Json.getMapper().copy().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    }

    /** Formats {@code instant} in the system time zone, with its UTC offset. */
    public static String formatTime(@Nullable Instant instant) {
        return instant == null ? "" : formatTime(instant, ZoneId.systemDefault());
    }

    public static String formatTime(Instant instant, ZoneId zone) {
        return TIME_FORMAT.format(instant.atZone(zone));
    }

    public static String formatSeconds(@Nullable Double seconds) {
        return seconds == null
                ? "?"
                : seconds == 0 ? "0s" : Durations.format(Duration.ofMillis((long) (seconds * 1000)));
    }

    public static String formatRate(double perSecond) {
        return String.format(Locale.ROOT, perSecond < 10 && perSecond > 0 ? "%.2f/s" : "%,.0f/s", perSecond);
    }

    /** Formats the duration of {@code run}, or the elapsed time if it is still active, without the wait before a retry. */
    public static String formatRunDuration(RunSummary run) {
        return Durations.format(
                Duration.between(run.startedAt(), Objects.requireNonNullElseGet(run.finishedAt(), Instant::now))
                        .minusMillis(run.retryWaitMillis()));
    }

    /** Returns "30 of 200", or an empty string for null. */
    public static String formatProgress(TaskDetails.@Nullable Progress progress) {
        return progress == null ? "" : formatCount(progress.done()) + " of " + formatCount(progress.total());
    }

    public static String formatCount(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    public static String formatCount(long number, String noun) {
        return formatCount(number) + " " + noun + (number == 1 ? "" : "s");
    }

    /** Returns the number of fire times in each state, as in "3 succeeded, 2 running, 25 waiting". */
    public static String formatBackfillCounts(BackfillSummary backfill) {
        return backfill.runs().stream()
                .map(BackfillSummary.FireTime::state)
                .distinct()
                .map(state -> formatCount(backfill.countRuns(state)) + " " + state)
                .collect(Collectors.joining(", "));
    }
}
