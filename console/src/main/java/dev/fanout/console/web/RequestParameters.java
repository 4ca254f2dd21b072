package dev.fanout.console.web;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.task.TaskState;
import io.javalin.http.Context;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Parses path, query and form parameters. An invalid value throws a {@link BadInputException}. */
final class RequestParameters {
    private RequestParameters() {}

    static String getJobName(Context request) {
        return Strings.sanitizeForPostgres(request.pathParam("job"));
    }

    static long getRunId(Context request) {
        return requireNonNull(parseLong("the run", request.pathParam("run")));
    }

    static long getTaskId(Context request) {
        return requireNonNull(parseLong("the task", request.pathParam("task")));
    }

    static long getLongQueryParameter(Context request, String name, long defaultValue) {
        return Objects.requireNonNullElse(parseLong(name, request.queryParam(name)), defaultValue);
    }

    static @Nullable Long parseLong(String name, @Nullable String rawValue) {
        String text = normalizeText(rawValue);
        if (text != null && !text.matches("\\d{1,18}|\\d{1,3}(,\\d{3}){1,5}")) {
            throw new BadInputException(
                    name + " must be a whole number; found \"" + Strings.abbreviate(text, 40) + "\"");
        }
        return text == null ? null : Long.valueOf(text.replace(",", ""));
    }

    /** Strips {@code rawValue}, and returns null if it is null or blank. */
    static @Nullable String normalizeText(@Nullable String rawValue) {
        return rawValue == null || rawValue.isBlank() ? null : Strings.sanitizeForPostgres(rawValue.strip());
    }

    static @Nullable TaskState getTaskState(Context request) {
        String label = normalizeText(request.queryParam("state"));
        return label == null ? null : TaskState.parse(label);
    }
}
