package dev.fanout.cli.command.service;

import dev.fanout.api.Servers;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.worker.Worker;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "worker",
        description = {"Run tasks until stopped.", "On Ctrl-C or SIGTERM it finishes and stores what it has started."})
public final class WorkerCommand extends ServiceCommand {
    @Option(
            names = "--job",
            paramLabel = "NAME",
            split = ",",
            description = "Serve only this job; may be repeated. Default: every job whose handlers it has.")
    private List<String> jobs = List.of();

    @Mixin
    private WorkerOptions workerOptions;

    @Override
    void validateOptions() {
        workerOptions.validateOptions();
    }

    @Override
    boolean hasScheduler() {
        return false;
    }

    @Override
    void startComponents(Servers targetServers) throws InterruptedException {
        Worker.Builder builder = workerOptions.createBuilder(targetServers);
        jobs.forEach(builder::job);
        startComponent(builder);
    }
}
