package dev.fanout.producer.internal.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Priority;
import dev.fanout.api.RunOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.time.DateOrDateTime;
import dev.fanout.producer.internal.run.RunVariable;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The options of a run, as a command, a form or the API provides them. */
public record RunRequest(
        @Nullable Map<String, JsonNode> params,
        @Nullable String time,
        @Nullable String previous,
        @Nullable String priority) {
    public RunOptions toOptions(JobDefinition job, Instant now) {
        RunOptions options =
                RunOptions.create().withPriority(priority == null ? Priority.NORMAL : Priority.parse(priority));
        for (Map.Entry<String, JsonNode> param :
                Objects.requireNonNullElse(params, Map.<String, JsonNode>of()).entrySet()) {
            options = options.withParam(param.getKey(), param.getValue());
        }
        options = time == null ? options : options.withTime(parseRunTime(time, job, now));
        if (previous == null) {
            return options;
        }
        return previous.equalsIgnoreCase("none")
                ? options.withFullRefresh()
                : options.withPrevious(parseRunTime(previous, job, now));
    }

    /** A date is the job's first fire time on that day, if it has one. */
    private static Instant parseRunTime(String text, JobDefinition job, Instant now) {
        DateOrDateTime parsed = TimeArguments.parseDateOrTime(text, job.zone(), now.truncatedTo(ChronoUnit.SECONDS));
        Instant start = parsed.time().toInstant();
        RunVariable.requireSupportedTime(start);
        return Optional.ofNullable(job.schedule())
                .filter(schedule -> parsed.isDate())
                .map(schedule -> schedule.getNextFireTime(start.minusNanos(1)))
                .filter(fireTime -> fireTime.isBefore(parsed.time().plusDays(1).toInstant()))
                .orElse(start);
    }
}
