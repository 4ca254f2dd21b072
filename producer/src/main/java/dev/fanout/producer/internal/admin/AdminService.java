package dev.fanout.producer.internal.admin;

import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.queue.EnqueueService;
import dev.fanout.producer.internal.replay.ReplaySelection;
import dev.fanout.producer.internal.replay.ReplayService;
import dev.fanout.producer.internal.run.BackfillService;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.TaskControlService;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operations that change jobs and runs, behind the commands, the console and {@code Client}. Thread-safe. */
public final class AdminService {
    private final JobRegistry jobRegistry;
    private final RunLauncher launcher;
    private final RunLifecycleService lifecycleService;
    private final TaskControlService taskControl;
    private final EnqueueService enqueueService;
    private final ReplayService replayService;
    private final BackfillService backfillService;
    private final JobDeletionService deletionService;
    private final ReportService reportService;
    private final Consumer<String> noticeConsumer;

    /** {@code noticeConsumer} receives informational messages for the operator. */
    public AdminService(
            JobRegistry jobRegistry,
            RunLauncher launcher,
            RunLifecycleService lifecycleService,
            TaskControlService taskControl,
            EnqueueService enqueueService,
            ReplayService replayService,
            BackfillService backfillService,
            JobDeletionService deletionService,
            ReportService reportService,
            Consumer<String> noticeConsumer) {
        this.jobRegistry = jobRegistry;
        this.launcher = launcher;
        this.lifecycleService = lifecycleService;
        this.taskControl = taskControl;
        this.enqueueService = enqueueService;
        this.replayService = replayService;
        this.backfillService = backfillService;
        this.deletionService = deletionService;
        this.reportService = reportService;
        this.noticeConsumer = noticeConsumer;
    }

    /**
     * Sets {@code job} as the current definition unless the job has another owner. A null {@code file} means an
     * application.
     */
    public void defineJob(JobDefinition job, @Nullable Path file) {
        jobRegistry.registerDefinition(job, file);
    }

    /** Makes {@code file} the job's source, even if a scheduler or an application owns the job. */
    public void transferOwnership(JobDefinition job, Path file) {
        jobRegistry.transferOwnership(job, file);
    }

    /**
     * Starts a run of a job file and returns its id. If {@code joinActiveRun} is true and a manual run with the same
     * definition, files and overrides is active, returns that run's id instead.
     */
    public long startRun(JobDefinition job, @Nullable Path file, boolean joinActiveRun, RunOptions options) {
        RunLauncher.LaunchResult run = launcher.startManualRun(job, file, joinActiveRun, options);
        if (run.wasActive()) {
            noticeConsumer.accept("Run " + run.id() + " of " + job.name() + " is still active; resuming it.");
        }
        return run.id();
    }

    /** Starts a run of the stored job {@code name}, or joins its matching active manual run. */
    public long startRun(String name, RunOptions options) {
        JobDefinition job = loadLatestDefinition(name);
        return startRun(job, findJobFile(job), true, options);
    }

    public long startRun(String name, RunRequest request) {
        JobDefinition job = loadLatestDefinition(name);
        return startRun(job, findJobFile(job), true, request.toOptions(job, reportService.getDatabaseTime()));
    }

    /** Returns the file of a stored job, or null if it has none. Throws if the job's data files are not on this machine. */
    public @Nullable Path findJobFile(JobDefinition job) {
        Optional<Path> file = jobRegistry.findFile(job.name());
        if (!job.listFileNames().isEmpty() && file.filter(Files::isRegularFile).isEmpty()) {
            throw new BadInputException("job " + job.name() + " reads " + String.join(", ", job.listFileNames())
                    + " relative to its job file, which is not on this machine; use fanout run where the file is");
        }
        return file.orElse(null);
    }

    public BackfillSummary startBackfill(String name, BackfillOptions options, boolean isDryRun) {
        JobDefinition job = loadLatestDefinition(name);
        return startBackfill(job, findJobFile(job), options, isDryRun);
    }

    public BackfillSummary startBackfill(JobDefinition job, @Nullable Path file, BackfillRequest request) {
        return startBackfill(
                job, file, request.toOptions(job.zone(), reportService.getDatabaseTime()), request.dryRun());
    }

    public BackfillSummary startBackfill(String name, BackfillRequest request) {
        JobDefinition job = loadLatestDefinition(name);
        return startBackfill(job, findJobFile(job), request);
    }

    private BackfillSummary startBackfill(
            JobDefinition job, @Nullable Path file, BackfillOptions options, boolean isDryRun) {
        return isDryRun
                ? backfillService.previewBackfill(job, options)
                : backfillService.startBackfill(job, file, options);
    }

    public BackfillSummary cancelBackfill(String job) {
        return backfillService.cancelBackfill(job);
    }

    /** Starts a run of {@code rows} in the application's open transaction. */
    public long startRunFromRows(Connection connection, String job, Iterable<?> rows, RunOptions options) {
        return launcher.startRunFromRows(connection, job, rows, options);
    }

    /** Starts a run of {@code rows} in a new transaction. */
    public long startRunFromRows(String job, Iterable<?> rows, RunOptions options) {
        return launcher.startRunFromRows(job, rows, options);
    }

    public void deleteJob(String job) {
        deletionService.deleteJob(job, noticeConsumer);
    }

    public void setPaused(String job, boolean paused) {
        jobRegistry.setPaused(job, paused);
    }

    /** Ends a run that is complete or has an error, without waiting for a scheduler. Returns the run in any case. */
    public RunSummary endRunIfComplete(long run) {
        return lifecycleService.endRunIfComplete(run).orElseGet(() -> reportService.getRun(run));
    }

    public RunSummary cancelRun(long run) {
        return lifecycleService.cancelRun(run);
    }

    /** Returns how many tasks are pending again. */
    public long retryRun(long runId) {
        RunSummary run = reportService.getRun(runId);
        JobDefinition job = loadLatestDefinition(run.job());
        return run.isQueueRun() ? taskControl.retryDeadTasks(runId, job) : lifecycleService.retryRun(runId, job);
    }

    /** Enqueues all of {@code requests} or none, and returns their ids. */
    public List<Long> enqueueTasks(String job, Stream<EnqueueRequest> requests) {
        ZoneId zone = jobRegistry.getCurrentDefinition(job).zone();
        return enqueueService.enqueueTasks(
                requests.map(request -> request.toTask(job, zone)).iterator());
    }

    public void retryTask(long id) {
        taskControl.retryTask(
                id, loadLatestDefinition(reportService.getTaskDetails(id).job()));
    }

    /** Returns false if the task has ended already. */
    public boolean tryCancelTask(long id) {
        return taskControl.cancelTask(id);
    }

    /** Throws a {@link BadInputException} if the task has ended already. */
    public void cancelTask(long id) {
        if (!tryCancelTask(id)) {
            throw new BadInputException("task " + id + " has ended already: its state is "
                    + reportService.getTaskDetails(id).state());
        }
    }

    /** Returns how many tasks were dead. */
    public long dismissDeadTasks(long run) {
        return lifecycleService.dismissDeadTasks(run);
    }

    public ReplayService.Replay startReplay(String name, ReplayRequest request) {
        JobDefinition job = loadLatestDefinition(name);
        return replayService.startReplay(
                job, request.toSelection(job.zone(), reportService.getDatabaseTime()), request.dryRun());
    }

    public ReplayService.Replay previewReplay(String name, ReplaySelection selection) {
        return replayService.startReplay(loadLatestDefinition(name), selection, true);
    }

    public ReplayService.Replay startReplay(String name, ReplaySelection selection) {
        return replayService.startReplay(loadLatestDefinition(name), selection, false);
    }

    /** Reloads a job file that no scheduler watches, so that a retry after an edit uses the edited definition. */
    public JobDefinition loadLatestDefinition(String name) {
        JobDefinition current = jobRegistry.getCurrentDefinition(name);
        Optional.ofNullable(reportService.getJobSummary(name).error())
                .ifPresent(error -> noticeConsumer.accept(
                        "Using the last valid definition, because the job file does not load: " + error));
        Optional<Path> file = jobRegistry.findUnwatchedFile(name).filter(Files::isRegularFile);
        Optional<JobDefinition> changed = file.map(JobFileParser::load)
                .filter(job -> job.name().equals(name) && !job.text().equals(current.text()));
        changed.ifPresent(job -> noticeConsumer.accept("Using " + file.orElseThrow() + ", which has changed."));
        return changed.orElse(current);
    }
}
