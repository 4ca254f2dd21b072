package dev.fanout.cli.command.service;

import dev.fanout.api.Servers;
import dev.fanout.cli.option.SchedulerOptions;
import dev.fanout.dsl.parser.JobFileParser;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "scheduler",
        description = {
            "Schedule the jobs in a directory, reload them when they change, and advance all active runs.",
            "Any number may run at once."
        })
public final class SchedulerCommand extends ServiceCommand {
    @Parameters(paramLabel = "DIR", description = "The directory of job files.")
    private Path jobDirectory;

    @Mixin
    private SchedulerOptions schedulerOptions;

    @Override
    void validateOptions() {
        JobFileParser.listJobFiles(jobDirectory);
    }

    @Override
    boolean hasScheduler() {
        return true;
    }

    @Override
    void startComponents(Servers targetServers) throws InterruptedException {
        startComponent(schedulerOptions.createBuilder(targetServers, jobDirectory));
    }
}
