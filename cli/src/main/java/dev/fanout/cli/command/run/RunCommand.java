package dev.fanout.cli.command.run;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Priority;
import dev.fanout.api.RunSummary;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.OverrideOptions;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.dsl.model.JobDefinition;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = {
            "Run a job once, and wait for it.",
            "With the embedded servers and no worker, it is the worker too. If a run of the same job, files and options is still active, it resumes that run."
        })
public final class RunCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", description = JobArgument.DESCRIPTION)
    private String jobArgument;

    @Mixin
    private OverrideOptions overrides;

    @Option(names = "--detach", description = "Start a new run, print its id, and leave it to a scheduler and workers.")
    private boolean isDetached;

    @Option(
            names = "--take-over",
            description =
                    "Make this file the job's definition, when the scheduler or application that owned the job no longer exists.")
    private boolean isTakeOver;

    @Option(
            names = "--priority",
            paramLabel = "PRIORITY",
            description = "normal, or high to start ahead of the job's backlog. Default: normal")
    private Priority priority = Priority.NORMAL;

    @Mixin
    private JsonOption json;

    @Mixin
    private WorkerOptions workerOptions;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws InterruptedException {
        Optional<JobArgument> jobFile = JobArgument.loadFile(jobArgument);
        if (isTakeOver && jobFile.isEmpty()) {
            throw new BadInputException("--take-over needs a job file; found " + jobArgument);
        }
        // Bad options are reported before the embedded servers start.
        jobFile.ifPresent(file -> file.job()
                .parameters()
                .resolveValues(overrides.toOptions(file.job()).params()));
        workerOptions.validateOptions();
        try (CommandSession session = JobArgument.openSession(servers, jobArgument, jobFile.isPresent(), !isDetached)) {
            if (!isDetached || !session.isEmbedded()) {
                session.requireKafkaAndDatabase();
            }
            JobArgument target = jobFile.orElseGet(() -> JobArgument.loadStored(session, jobArgument));
            JobDefinition job = target.job();
            if (!session.isEmbedded()) {
                session.getRuntime().getTopicAdmin().requireOwnership(job.name());
            }
            if (!isDetached) {
                target.requireSecrets(session);
            }
            if (isTakeOver) {
                session.createAdminService().transferOwnership(job, requireNonNull(target.file()));
            }
            long run = session.createAdminService()
                    .startRun(
                            job,
                            target.file(),
                            !isDetached,
                            overrides.toOptions(job).withPriority(priority));
            return isDetached
                    ? reportDetachedRun(session, run)
                    : new RunProgressMonitor(session, workerOptions).awaitRun(run, json);
        }
    }

    private int reportDetachedRun(CommandSession session, long runId) {
        RunSummary run = session.createReportService().getRun(runId);
        if (run.error() != null) {
            json.print(
                    session.createAdminService().endRunIfComplete(runId),
                    failed -> Terminal.printLine(RunSummaryPrinter.formatHeadline(failed)));
            return ExitCodes.FAILED;
        }
        json.print(run, started -> Terminal.printLine(String.valueOf(runId)));
        Terminal.printStderr("Run %d of %s is left to schedulers and workers. Follow it with: %s"
                .formatted(runId, run.job(), session.formatCommandHint("wait " + runId)));
        return ExitCodes.OK;
    }
}
