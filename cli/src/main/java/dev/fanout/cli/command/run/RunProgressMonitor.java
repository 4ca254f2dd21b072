package dev.fanout.cli.command.run;

import dev.fanout.api.Handler;
import dev.fanout.api.RunSummary;
import dev.fanout.api.UnreachableException;
import dev.fanout.cli.command.service.ServiceCommand;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.WorkerOptions;
import dev.fanout.cli.output.ProgressBar;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.internal.coordinator.RunCompletionPoller;
import dev.fanout.producer.internal.coordinator.RunCoordinator;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.job.JobRepository;
import dev.fanout.worker.Worker;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Waits for a run to end, and prints its progress, the reason for any wait, and its result. */
public final class RunProgressMonitor implements AutoCloseable {
    /** Timeout for running workers to subscribe to a new job, after which they count as not serving it. */
    private static final long WORKER_JOIN_TIMEOUT_NANOS = Duration.ofSeconds(2).toNanos();

    private static final long POLL_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** Measuring a job's health reads all of its pending tasks, so it is done only while the run makes no progress. */
    private static final Duration HEALTH_CHECK_INTERVAL = Duration.ofSeconds(10);

    private final CommandSession session;
    private final @Nullable WorkerOptions localWorkerOptions;
    private final long startNanos = System.nanoTime();
    private long lastPollNanos = startNanos - POLL_INTERVAL_NANOS;
    private long lastHealthCheckNanos = startNanos;
    private long lastOutcomeCount = -1;
    private Optional<String> stallReason = Optional.empty();
    private @Nullable Worker worker;
    private @Nullable RunCoordinator coordinator;
    private Optional<String> lastWaitReason = Optional.empty();

    /**
     * With {@code localWorkerOptions} and the embedded servers, starts an in-process worker if no other worker serves
     * the job.
     */
    public RunProgressMonitor(CommandSession session, @Nullable WorkerOptions localWorkerOptions) {
        this.session = session;
        this.localWorkerOptions = session.isEmbedded() ? localWorkerOptions : null;
    }

    /** Returns the exit status. */
    int awaitRun(long runId, JsonOption json) throws InterruptedException {
        return awaitRun(runId, json, "wait " + runId);
    }

    /** {@code resumeCommand} is the command that resumes the run if this command is interrupted. */
    public int awaitRun(long runId, JsonOption json, String resumeCommand) throws InterruptedException {
        try (RunProgressMonitor monitor = this) {
            Optional<RunCompletionPoller> ended = awaitCompletion(runId);
            if (ended.isEmpty()) {
                return reportInterruption("Run " + runId, resumeCommand, "cancel " + runId);
            }
            RunCompletionPoller poller = ended.get();
            json.print(poller.getRun(), run -> RunSummaryPrinter.printSummary(session, run));
            Optional<RunSummary> failedHook = poller.getHook().filter(hook -> !hook.hasSucceeded());
            failedHook.ifPresent(hook -> Terminal.printStderr("Its %s hook, run %d, did not succeed: %s"
                    .formatted(
                            hook.cause(),
                            hook.id(),
                            Optional.ofNullable(hook.error())
                                    .or(() -> findLatestError(hook))
                                    .orElse(hook.state()))));
            Terminal.OUT.flush();
            return poller.getRun().hasSucceeded() && failedHook.isEmpty() ? ExitCodes.OK : ExitCodes.FAILED;
        }
    }

    /** Returns empty if the command is interrupted, or its worker fails. All runs of one monitor belong to one job. */
    Optional<RunCompletionPoller> awaitCompletion(long runId) throws InterruptedException {
        ShutdownSignal.enableGracefulShutdown();
        RunCompletionPoller poller =
                new RunCompletionPoller(session.getRuntime().getDatabase(), runId);
        coordinator = coordinator == null
                ? session.getRuntime().startCoordinator(poller.getRun().job())
                : coordinator;
        return pollUntilComplete(poller) ? Optional.of(poller) : Optional.empty();
    }

    /** Returns the exit status. */
    int reportInterruption(String subject, String resumeCommand, String cancelCommand) {
        Terminal.printStderr("%s is still active. Resume with: %s   Or stop it with: %s"
                .formatted(
                        subject, session.formatCommandHint(resumeCommand), session.formatCommandHint(cancelCommand)));
        return ShutdownSignal.isRequested() ? ExitCodes.INTERRUPTED : ExitCodes.FAILED;
    }

    @Override
    public void close() {
        Optional.ofNullable(coordinator).ifPresent(RunCoordinator::close);
        if (worker != null) {
            ServiceCommand.drainWorkers(List.of(worker));
        }
    }

    private boolean pollUntilComplete(RunCompletionPoller poller) throws InterruptedException {
        try (ProgressBar progressBar = new ProgressBar()) {
            while (!poller.pollCompletion()) {
                if (ShutdownSignal.isRequested()
                        || (worker != null
                                && worker.failure().toCompletableFuture().isDone())) {
                    return false;
                }
                RunSummary currentRun = poller.getHook().orElse(poller.getRun());
                if (System.nanoTime() - lastPollNanos >= POLL_INTERVAL_NANOS) {
                    lastPollNanos = System.nanoTime();
                    reportWaitReason(poller.getOutageMessage()
                            .or(() -> currentRun.hasEnded()
                                    ? Optional.empty()
                                    : ensureWorkerOrGetWaitReason(currentRun)));
                }
                progressBar.update(
                        currentRun,
                        () -> poller.getOutageMessage().isPresent() ? Optional.empty() : findLatestError(currentRun));
            }
            return true;
        }
    }

    private Optional<String> findLatestError(RunSummary run) {
        try {
            return session.createReportService().findLatestError(run.id());
        } catch (UnreachableException e) {
            return Optional.empty();
        }
    }

    private void reportWaitReason(Optional<String> waitReason) {
        if (!waitReason.equals(lastWaitReason)) {
            waitReason.ifPresent(reason -> Terminal.printStderr("Waiting: " + reason));
        }
        lastWaitReason = waitReason;
    }

    /** Starts an in-process worker if one is required and allowed; otherwise returns why {@code run} is blocked. */
    private Optional<String> ensureWorkerOrGetWaitReason(RunSummary run) {
        try {
            JobRepository.JobStatus job = session.createReportService().getJobStatus(run.job());
            List<WorkerRepository.Report> liveWorkers =
                    session.createReportService().listLiveWorkers();
            if (job.paused()) {
                return Optional.of(
                        "the job is paused; resume with: " + session.formatCommandHint("resume " + job.name()));
            }
            if (worker != null
                    || liveWorkers.stream().anyMatch(other -> other.jobs().contains(job.name()))) {
                return findStallReason(run);
            }
            boolean mayStillJoin = System.nanoTime() - startNanos < WORKER_JOIN_TIMEOUT_NANOS;
            if (localWorkerOptions != null
                    && (liveWorkers.isEmpty() || !mayStillJoin)
                    && job.canRunWith(Set.copyOf(getHandlerNames(localWorkerOptions.getHandlers())))) {
                worker = localWorkerOptions
                        .createBuilder(session.getServers())
                        .job(job.name())
                        .start();
                return Optional.empty();
            }
            return mayStillJoin ? Optional.empty() : Optional.of(describeMissingWorker(job, liveWorkers));
        } catch (UnreachableException | KafkaException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private Optional<String> findStallReason(RunSummary run) {
        long outcomeCount = run.total() - run.pending() + run.retries();
        if (outcomeCount != lastOutcomeCount) {
            lastOutcomeCount = outcomeCount;
            lastHealthCheckNanos = System.nanoTime();
            stallReason = Optional.empty();
        } else if (NanoClock.SYSTEM.hasElapsed(lastHealthCheckNanos, HEALTH_CHECK_INTERVAL)) {
            lastHealthCheckNanos = System.nanoTime();
            JobLag lag = session.getRuntime().createLagCalculator().measureLag(run.job());
            stallReason = Optional.ofNullable(lag.healthReason()).filter(reason -> lag.health() == JobHealth.STALLED);
        }
        return stallReason;
    }

    private String describeMissingWorker(JobRepository.JobStatus job, List<WorkerRepository.Report> liveWorkers) {
        Set<String> available = new HashSet<>(
                localWorkerOptions == null ? List.of() : getHandlerNames(localWorkerOptions.getHandlers()));
        liveWorkers.forEach(other -> available.addAll(other.handlers()));
        List<String> missing = job.handlers().stream()
                .filter(handler -> !available.contains(handler))
                .toList();
        if (!missing.isEmpty()) {
            return "no worker has the handler " + String.join(", ", missing) + "; start one with: "
                    + session.formatCommandHint("worker --handlers JAR");
        }
        return "no worker " + (liveWorkers.isEmpty() ? "is running" : "serves " + job.name()) + "; start one with: "
                + session.formatCommandHint("worker");
    }

    private static List<String> getHandlerNames(List<Handler> handlers) {
        return handlers.stream().map(Handler::name).toList();
    }
}
