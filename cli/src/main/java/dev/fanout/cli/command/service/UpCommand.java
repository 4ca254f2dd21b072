package dev.fanout.cli.command.service;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import dev.fanout.cli.option.SchedulerOptions;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.dsl.parser.JobFileParser;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "up", description = "Everything on one machine: the embedded servers, a scheduler and workers.")
public final class UpCommand extends ServiceCommand {
    private static final int MAX_WORKERS = 16;

    @Parameters(
            paramLabel = "DIR",
            arity = "0..1",
            description = "The directory of job files. Default: jobs, if there is one.")
    private @Nullable Path jobDirectory;

    @Option(names = "--workers", paramLabel = "N", description = "How many workers. Default: 1")
    private int workerCount = 1;

    @Mixin
    private SchedulerOptions schedulerOptions;

    @Mixin
    private WorkerOptions workerOptions;

    @Override
    void validateOptions() {
        if (workerCount < 0 || workerCount > MAX_WORKERS) {
            throw new BadInputException(
                    "workers must be from 0 to " + MAX_WORKERS + "; for more, raise --threads or start fanout worker");
        }
        workerOptions.validateOptions();
        if (jobDirectory == null && Files.isDirectory(Path.of("jobs"))) {
            jobDirectory = Path.of("jobs");
        }
        if (jobDirectory != null) {
            JobFileParser.listJobFiles(jobDirectory);
        }
    }

    @Override
    boolean hasScheduler() {
        return true;
    }

    @Override
    void startComponents(Servers targetServers) throws InterruptedException {
        startComponent(schedulerOptions.createBuilder(targetServers, jobDirectory));
        for (int i = 0; i < workerCount; i++) {
            startComponent(workerOptions.createBuilder(targetServers));
        }
        getLogger()
                .info(
                        jobDirectory == null
                                ? "No job directory is scheduled; start a run with: fanout run JOB.yaml"
                                : "Watching the job files in " + jobDirectory);
    }
}
