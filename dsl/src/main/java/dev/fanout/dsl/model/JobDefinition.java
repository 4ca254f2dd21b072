package dev.fanout.dsl.model;

import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.time.CronSchedule;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job file, parsed and validated.
 *
 * @param text the file's source text, which is stored in the database
 * @param maxThreads the maximum number of its tasks that one worker runs at once
 * @param maxDowntime how long a run waits for an open circuit breaker; zero if the job has no circuit breaker
 * @param secrets the environment variables that its requests read
 */
public record JobDefinition(
        String name,
        String text,
        @Nullable CronSchedule schedule,
        ZoneId zone,
        boolean allowsOverlap,
        int partitions,
        int maxThreads,
        JobParameters parameters,
        Tolerance tolerance,
        Duration maxDowntime,
        HttpSettings http,
        StepSequence steps,
        StepSequence onSuccess,
        StepSequence onFailure,
        Set<String> secrets) {

    /** The steps of the job and of its hooks. */
    public Stream<Step> listAllSteps() {
        return Stream.of(steps, onSuccess, onFailure).flatMap(sequence -> sequence.steps().stream());
    }

    /** Returns the step sources of type {@code type}, including those of hooks. */
    public <S extends StepSource> Stream<S> listSources(Class<S> type) {
        return listAllSteps().map(Step::source).filter(type::isInstance).map(type::cast);
    }

    /** Returns the names of the handlers that a worker needs to subscribe to this job. */
    public List<String> listHandlerNames() {
        return listSources(StepSource.Java.class)
                .map(StepSource.Java::handler)
                .distinct()
                .toList();
    }

    public List<String> listFileNames() {
        return listSources(StepSource.File.class)
                .map(StepSource.File::name)
                .distinct()
                .toList();
    }

    /** Returns true if the job takes single tasks. */
    public boolean isQueue() {
        return steps.getFirstStep().source() instanceof StepSource.Queue;
    }
}
