package dev.fanout.cli.command.run;

import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ParameterOptions;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.producer.internal.admin.BackfillRequest;
import dev.fanout.producer.internal.coordinator.RunCompletionPoller;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backfill",
        description = {
            "Run a job for each fire time in a range that has not succeeded, and wait as run does.",
            "Without a range, it resumes the job's backfill."
        })
public final class BackfillCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB", description = JobArgument.DESCRIPTION)
    private String jobArgument;

    @Option(
            names = "--from",
            paramLabel = "T",
            description = "The first time: a date or time in the job's zone, or 30d for that long ago.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "T", description = "The last time. A date includes that whole day.")
    private @Nullable String to;

    @Mixin
    private ParameterOptions parameters;

    @Option(
            names = "--parallel",
            paramLabel = "N",
            description = "How many runs are active at once. Default: " + BackfillOptions.DEFAULT_PARALLELISM)
    private @Nullable Integer parallelism;

    @Option(names = "--dry-run", description = "Print the fire times that would run, and change nothing.")
    private boolean isDryRun;

    @Option(names = "--detach", description = "Leave the backfill to a scheduler and workers.")
    private boolean isDetached;

    @Option(names = "--cancel", description = "Cancel the job's backfill, with its active runs.")
    private boolean isCancel;

    @Mixin
    private JsonOption json;

    @Mixin
    private WorkerOptions workerOptions;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws InterruptedException {
        BackfillRequest request = new BackfillRequest(from, to, parameters.parseValues(), parallelism, isDryRun);
        boolean isStart = !request.equals(new BackfillRequest(null, null, Map.of(), null, false));
        if (isStart && (isCancel || from == null || to == null)) {
            throw new BadInputException(isCancel ? "--cancel takes only the job" : "specify both --from T and --to T");
        }
        Optional<JobArgument> jobFile = JobArgument.loadFile(jobArgument);
        String name = jobFile.map(file -> file.job().name()).orElse(jobArgument);
        boolean shouldWait = !isDryRun && !isDetached && !isCancel;
        workerOptions.validateOptions();
        try (CommandSession session = JobArgument.openSession(servers, jobArgument, jobFile.isPresent(), shouldWait)) {
            if (shouldWait) {
                session.requireKafkaAndDatabase();
            }
            BackfillSummary backfill = isCancel
                    ? session.createAdminService().cancelBackfill(name)
                    : isStart
                            ? startBackfill(
                                    session,
                                    jobFile.orElseGet(() -> JobArgument.loadStored(session, name)),
                                    request,
                                    shouldWait)
                            : getBackfill(session, name);
            if (shouldWait && !backfill.runs().isEmpty()) {
                return awaitBackfill(session, backfill);
            }
            json.print(backfill, isDryRun ? BackfillCommand::printPreview : BackfillCommand::printCounts);
            return ExitCodes.OK;
        }
    }

    private static BackfillSummary startBackfill(
            CommandSession session, JobArgument target, BackfillRequest request, boolean shouldWait) {
        if (shouldWait) {
            target.requireSecrets(session);
        }
        if (!request.dryRun() && !session.isEmbedded()) {
            session.getRuntime().getTopicAdmin().requireOwnership(target.job().name());
        }
        return session.createAdminService().startBackfill(target.job(), target.file(), request);
    }

    private static BackfillSummary getBackfill(CommandSession session, String job) {
        return session.createReportService()
                .findBackfill(job)
                .orElseThrow(
                        () -> new BadInputException("job " + job + " has no backfill; start one with --from T --to T"));
    }

    private int awaitBackfill(CommandSession session, BackfillSummary started) throws InterruptedException {
        String job = started.job();
        Terminal.printStderr("The backfill of " + job + " has "
                + ValueFormatter.formatCount(started.runs().size(), "fire time") + ".");
        try (RunProgressMonitor monitor = new RunProgressMonitor(session, workerOptions)) {
            BackfillSummary progress = started;
            for (int index = 0; index < started.runs().size(); index++) {
                progress = awaitRunStart(session, progress, index);
                BackfillSummary.FireTime fireTime = progress.runs().get(index);
                if (fireTime.run() == null || fireTime.state().equals("expired")) {
                    continue;
                }
                Optional<RunCompletionPoller> ended = monitor.awaitCompletion(fireTime.run());
                if (ended.isEmpty()) {
                    return monitor.reportInterruption(
                            "The backfill", "backfill " + job, "backfill " + job + " --cancel");
                }
                Terminal.printStderr(ValueFormatter.formatTime(fireTime.time()) + "  "
                        + RunSummaryPrinter.formatHeadline(ended.get().getRun()));
            }
        }
        BackfillSummary backfill = getBackfill(session, job);
        json.print(backfill, BackfillCommand::printCounts);
        return backfill.hasSucceeded() ? ExitCodes.OK : ExitCodes.FAILED;
    }

    /** A run starts as an earlier one ends, so this polls repeatedly only while retried runs use the free slots. */
    private static BackfillSummary awaitRunStart(CommandSession session, BackfillSummary known, int index)
            throws InterruptedException {
        BackfillSummary progress = known;
        for (long delayMillis = 0;
                progress.runs().get(index).state().equals("waiting") && !ShutdownSignal.isRequested();
                delayMillis = 500) {
            Thread.sleep(delayMillis);
            progress = getBackfill(session, known.job());
            if (progress.runs().size() != known.runs().size()
                    || !progress.from().equals(known.from())) {
                throw new BadInputException("another backfill of " + known.job() + " has replaced this one");
            }
        }
        return progress;
    }

    private static void printPreview(BackfillSummary backfill) {
        Terminal.printLine(
                "Would start " + ValueFormatter.formatCount(backfill.runs().size(), "run") + " of " + backfill.job());
        backfill.runs().forEach(run -> Terminal.printLine("  " + ValueFormatter.formatTime(run.time())));
    }

    private static void printCounts(BackfillSummary backfill) {
        Terminal.printLine(
                backfill.runs().isEmpty()
                        ? "Every fire time in the range has succeeded or is running."
                        : "Backfill of " + backfill.job() + ": " + ValueFormatter.formatBackfillCounts(backfill));
    }
}
