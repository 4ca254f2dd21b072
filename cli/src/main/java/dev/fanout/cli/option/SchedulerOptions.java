package dev.fanout.cli.option;

import dev.fanout.api.Servers;
import dev.fanout.producer.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Options of the in-process scheduler. */
public final class SchedulerOptions {
    @Option(
            names = "--keep-runs",
            paramLabel = "TIME",
            order = 30,
            description = "How long finished runs are kept; never less than the topic's retention. Default: 14d")
    private Duration runRetention = Scheduler.DEFAULT_KEEP_RUNS;

    public Scheduler.Builder createBuilder(Servers servers, @Nullable Path jobDirectory) {
        Scheduler.Builder builder = Scheduler.builder(servers).keepRuns(runRetention);
        return jobDirectory == null ? builder : builder.jobsIn(jobDirectory);
    }
}
