package dev.fanout.producer.internal.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.RunOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.time.CronSchedule;
import dev.fanout.internal.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code $run} of a new run, without its id.
 *
 * @param params the resolved parameters
 */
public record RunVariable(Instant time, @Nullable Instant previous, JsonNode params) {
    /** Supplies the time of the job's latest complete success, before a time or at any time. */
    public interface History {
        Optional<Instant> findLatestSuccess(Optional<Instant> before);
    }

    /** Applies {@code options}. With another time, the previous time is the schedule's preceding fire time. */
    public static RunVariable resolve(JobDefinition job, RunOptions options, Instant now, History history) {
        JsonNode params = job.parameters().resolveValues(options.params());
        Instant time = options.time().orElse(now);
        Stream.of(options.time(), options.previous())
                .flatMap(Optional::stream)
                .forEach(RunVariable::requireSupportedTime);
        if (options.previous().filter(time::isBefore).isPresent()) {
            throw new BadInputException(
                    "the previous time, " + options.previous().orElseThrow() + ", is after the run's time, " + time);
        }
        Optional<Instant> previous = options.isFullRefresh()
                ? Optional.empty()
                : options.previous()
                        .or(() -> options.time().isPresent() && job.schedule() != null
                                ? findPrecedingFireTime(job.schedule(), time)
                                : history.findLatestSuccess(options.time()));
        return new RunVariable(time, previous.orElse(null), params);
    }

    public static void requireSupportedTime(Instant time) {
        if (time.isBefore(Instant.parse("1900-01-01T00:00:00Z"))
                || time.isAfter(Instant.parse("2200-01-01T00:00:00Z"))) {
            throw new BadInputException("a run's time must be in the years 1900 to 2199; found " + time);
        }
    }

    static Optional<Instant> findPrecedingFireTime(CronSchedule schedule, Instant time) {
        // February 29 can be eight years apart.
        return schedule.findLatestFireTime(time.minus(Duration.ofDays(9 * 366)), time.minusNanos(1));
    }

    /** Returns true if the run covers another time or subset than a scheduled run or a full refresh does. */
    boolean hasOverrides(JobDefinition job, RunOptions options) {
        return options.time().isPresent()
                || options.previous().isPresent()
                || !job.parameters().areDefaults(params);
    }

    public ObjectNode toJson() {
        ObjectNode json =
                Json.createObject().put("time", time.toString()).put("previous", Objects.toString(previous, null));
        return params.isEmpty() ? json : json.set(JobParameters.VARIABLE, params);
    }
}
