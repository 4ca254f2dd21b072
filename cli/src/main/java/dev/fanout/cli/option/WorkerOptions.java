package dev.fanout.cli.option;

import dev.fanout.api.Handler;
import dev.fanout.api.Servers;
import dev.fanout.worker.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Options of the in-process workers. */
public final class WorkerOptions {
    @Option(
            names = "--threads",
            paramLabel = "N",
            order = 50,
            description = "Tasks that a worker runs at once. Default: " + Worker.DEFAULT_THREADS)
    private int threadCount = Worker.DEFAULT_THREADS;

    @Option(
            names = "--max-poll-records",
            paramLabel = "N",
            order = 51,
            description =
                    "Messages per poll; a job buffers up to ten polls. Default: " + Worker.DEFAULT_MAX_POLL_RECORDS)
    private int maxPollRecords = Worker.DEFAULT_MAX_POLL_RECORDS;

    @Option(
            names = "--max-outage",
            paramLabel = "TIME",
            order = 52,
            description = "How long a worker that cannot reach PostgreSQL keeps its partitions. Default: 1m")
    private @Nullable Duration maxOutage;

    @Mixin
    private StepOptions stepOptions;

    /** Validates the options and loads the handlers, so that errors are reported before any server starts. */
    public void validateOptions() {
        createBuilder(Servers.of("", ""));
    }

    public List<Handler> getHandlers() {
        return stepOptions.getHandlers();
    }

    public Worker.Builder createBuilder(Servers servers) {
        return Worker.builder(servers)
                .threads(threadCount)
                .maxPollRecords(maxPollRecords)
                .maxOutage(Objects.requireNonNullElse(maxOutage, Worker.DEFAULT_MAX_OUTAGE))
                .maxBodyMib(stepOptions.getMaxBodyMib())
                .handlers(getHandlers());
    }
}
