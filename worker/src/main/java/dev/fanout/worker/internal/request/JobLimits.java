package dev.fanout.worker.internal.request;

import dev.fanout.dsl.model.HttpSettings;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.worker.internal.deferral.Deferral;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the rate limiter needs to know about a job.
 *
 * @param hasSingleHost true if every task of the job requests the same host, so no other task is behind those that wait
 *     for it
 */
public record JobLimits(String name, HttpSettings http, boolean hasSingleHost) {
    private static final Pattern ORIGIN_AND_PATH =
            Pattern.compile("(?s)(https?://[^/?#{]+|\\$\\{env\\.\\w+})([/?].*)?");

    static JobLimits of(JobDefinition job) {
        List<Optional<String>> origins = job.steps().steps().stream()
                .filter(Step::isTask)
                .map(JobLimits::findConstantOrigin)
                .distinct()
                .toList();
        return new JobLimits(
                job.name(), job.http(), origins.size() == 1 && origins.get(0).isPresent());
    }

    private static Optional<String> findConstantOrigin(Step step) {
        if (!(step.source() instanceof StepSource.Request request)) {
            return Optional.empty();
        }
        Matcher url = ORIGIN_AND_PATH.matcher(request.url().parts().stream()
                .map(part -> part instanceof Template.Literal literal ? literal.text() : part.toString())
                .collect(Collectors.joining()));
        return url.matches() ? Optional.of(url.group(1)) : Optional.empty();
    }

    /**
     * Returns the {@link Deferral#returnInterval} of tasks that wait for a circuit breaker. They return only to let
     * other hosts' tasks run.
     */
    public static @Nullable Duration findOutageReturnInterval(JobDefinition job) {
        return job.listSources(StepSource.Request.class).findAny().isEmpty() ? null : of(job).findReturnInterval();
    }

    /** Returns the {@link Deferral#returnInterval} of the job's tasks. */
    public @Nullable Duration findReturnInterval() {
        return hasSingleHost ? null : http.interval();
    }
}
