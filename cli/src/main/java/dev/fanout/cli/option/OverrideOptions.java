package dev.fanout.cli.option;

import dev.fanout.api.RunOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.producer.internal.admin.RunRequest;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that set a run's {@code $params} and {@code $run}. */
public final class OverrideOptions {
    @Mixin
    private ParameterOptions parameters;

    @Option(
            names = "--time",
            paramLabel = "T",
            description = "$run.time: a time, or a date for that day's fire time. Default: now")
    private @Nullable String time;

    @Option(
            names = "--previous",
            paramLabel = "T",
            description = "$run.previous: a time, a date, or none for a full refresh.")
    private @Nullable String previous;

    public RunOptions toOptions(JobDefinition job) {
        return new RunRequest(parameters.parseValues(), time, previous, null).toOptions(job, Instant.now());
    }
}
