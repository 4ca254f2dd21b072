package dev.fanout.console.web;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.RunSummary;
import dev.fanout.api.TaskDetails;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Formats values for the templates. */
public final class ViewFormatter {
    private static final int MAX_INPUT_CHARS = 100_000;

    private ViewFormatter() {}

    public static String formatCount(long number) {
        return ValueFormatter.formatCount(number);
    }

    public static String formatCount(long number, String noun) {
        return ValueFormatter.formatCount(number, noun);
    }

    public static String formatRate(double perSecond) {
        return ValueFormatter.formatRate(perSecond);
    }

    public static String formatSeconds(@Nullable Double seconds) {
        return seconds == null ? "–" : ValueFormatter.formatSeconds(seconds);
    }

    public static String formatMillis(@Nullable Integer millis) {
        return millis == null ? "–" : Durations.format(Duration.ofMillis(millis));
    }

    /** "in 3h 5m" or "2m ago". */
    public static String formatRelativeTime(Instant time) {
        Duration elapsed = Duration.between(time, Instant.now());
        Duration rounded =
                elapsed.abs().truncatedTo(elapsed.abs().toMinutes() == 0 ? ChronoUnit.SECONDS : ChronoUnit.MINUTES);
        return rounded.isZero()
                ? "now"
                : elapsed.isNegative() ? "in " + Durations.format(rounded) : Durations.format(rounded) + " ago";
    }

    public static String formatTimestamp(Instant time) {
        return ValueFormatter.formatTime(time);
    }

    public static String formatRunDuration(RunSummary run) {
        return ValueFormatter.formatRunDuration(run);
    }

    public static String formatRunState(RunSummary run, boolean isJobPaused) {
        return isJobPaused && !run.hasEnded() ? "paused" : run.state();
    }

    public static String formatProgress(TaskDetails.@Nullable Progress progress) {
        return ValueFormatter.formatProgress(progress);
    }

    public static String formatPercent(long part, long total) {
        return String.format(Locale.ROOT, "%.2f%%", total == 0 ? 0 : 100.0 * (double) part / (double) total);
    }

    /** Returns the CSS class for a run, task or worker state, or a job health label. */
    public static String getCssClass(String state) {
        return switch (state) {
            case "succeeded", "up" -> "success";
            case "running", "draining", "pending" -> "active";
            case "failed", "dead", "stalled", "no workers", "gone" -> "error";
            case "falling behind", "paused" -> "warning";
            default -> "neutral";
        };
    }

    /** "0–3, 7" for 0, 1, 2, 3 and 7. */
    public static String formatRanges(List<Integer> sorted) {
        StringJoiner text = new StringJoiner(", ").setEmptyValue("none");
        for (int first = 0, last = 0; first < sorted.size(); first = ++last) {
            while (last + 1 < sorted.size() && sorted.get(last + 1) == sorted.get(last) + 1) {
                last++;
            }
            text.add(sorted.get(first) + (last > first ? "–" + sorted.get(last) : ""));
        }
        return text.toString();
    }

    public static String formatInputExcerpt(JsonNode input) {
        return Strings.abbreviate(
                Json.write(
                        input.has(TaskInputCodec.FAN_IN_GROUPS)
                                ? Json.copyMembers(input).without(TaskInputCodec.FAN_IN_GROUPS)
                                : input),
                120);
    }

    public static String formatFullInput(JsonNode input) {
        String text = input.toPrettyString();
        return text.length() <= MAX_INPUT_CHARS
                ? text
                : text.substring(0, MAX_INPUT_CHARS) + "\n… the rest is in the view fanout.tasks";
    }
}
