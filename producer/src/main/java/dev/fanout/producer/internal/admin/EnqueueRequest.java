package dev.fanout.producer.internal.admin;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Priority;
import dev.fanout.dsl.time.DateOrDateTime;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.json.JsonErrors;
import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.Durations;
import dev.fanout.store.inbox.NewTask;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * One task as the commands, the console and the API receive it. {@code delay} and {@code runAt} are text, as in
 * {@code 5m}.
 */
public record EnqueueRequest(
        @Nullable JsonNode payload,
        @Nullable String key,
        @Nullable String delay,
        @Nullable String runAt,
        @Nullable String priority) {
    /** Parses a payload. {@code name} starts the error message. */
    public static JsonNode parsePayload(String name, String text) {
        try {
            return Json.parse(text);
        } catch (JsonProcessingException e) {
            throw new BadInputException(name + " " + JsonErrors.describe(e), e);
        }
    }

    /** A {@code runAt} without an offset is in {@code zone}. */
    public NewTask toTask(String job, ZoneId zone) {
        if (payload == null || payload.isNull()) {
            throw new BadInputException("the payload is missing or null; for a task without data, pass {}");
        }
        if (delay != null && runAt != null) {
            throw new BadInputException("specify either a delay or a time, not both");
        }
        EnqueueOptions options =
                EnqueueOptions.create().withPriority(priority == null ? Priority.NORMAL : Priority.parse(priority));
        options = key == null ? options : options.withKey(key);
        options = delay == null ? options : options.withDelay(Durations.parse(delay));
        return new NewTask(
                job, Json.write(payload), runAt == null ? options : options.withRunAt(parseTime(runAt, zone)));
    }

    private static Instant parseTime(String text, ZoneId zone) {
        try {
            return DateOrDateTime.parse(text, zone).time().toInstant();
        } catch (DateTimeException e) {
            throw new BadInputException(
                    "\"" + Strings.abbreviate(text, 40) + "\" is not a time; write 2024-01-31T08:00 (in " + zone
                            + ") or 2024-01-31T08:00:00Z",
                    e);
        }
    }
}
