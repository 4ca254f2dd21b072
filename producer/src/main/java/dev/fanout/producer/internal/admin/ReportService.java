package dev.fanout.producer.internal.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.RunSummary;
import dev.fanout.api.TaskDetails;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.internal.text.Strings;
import dev.fanout.producer.internal.run.BackfillService;
import dev.fanout.store.cluster.InstallationRepository;
import dev.fanout.store.cluster.RunningTaskRepository;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.report.FanInQueries;
import dev.fanout.store.report.JobSummaryQueries;
import dev.fanout.store.report.ProgressSampleRepository;
import dev.fanout.store.report.RunQueries;
import dev.fanout.store.report.StepStatisticsQueries;
import dev.fanout.store.report.TaskDetailsQueries;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.task.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The read-only operations behind the commands, the console and {@code Client}. Thread-safe. */
public final class ReportService {
    public static final int MAX_FAILURE_GROUPS = 50;
    private static final int MAX_BLOCKED_FAN_INS = 25;

    /**
     * A run with its steps, its failures grouped by error, and the tasks that have run for a few seconds.
     *
     * @param variable its {@code $run}, with its parameters
     * @param blockedFanIns the first of those that wait for a retry
     */
    public record RunReport(
            RunSummary run,
            JsonNode variable,
            List<StepStatisticsQueries.StepStatistics> steps,
            List<StepNode> tree,
            List<FanInQueries.FanInCounts> fanIns,
            List<FanInQueries.BlockedFanIn> blockedFanIns,
            List<TaskQueries.FailureGroup> failures,
            List<RunningTaskRepository.RunningTask> running) {}

    /** A step of a run's definition. The nodes are listed depth first, and the first step's depth is 0. */
    public record StepNode(String step, int depth, boolean isFanIn, boolean isInline) {}

    private final Database database;
    private final DefinitionCache definitions;

    public ReportService(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    public Instant getDatabaseTime() {
        return database.query(InstallationRepository::getDatabaseTime);
    }

    public boolean isDatabaseReadOnly() {
        return database.isReadOnly();
    }

    public List<String> listJobNames() {
        return database.query(JobRepository::listNames);
    }

    public List<JobSummaryQueries.JobSummary> listJobSummaries() {
        return database.query(JobSummaryQueries::listSummaries);
    }

    public JobSummaryQueries.JobSummary getJobSummary(String job) {
        database.execute(sql -> JobRepository.requireJob(sql, job));
        return listJobSummaries().stream()
                .filter(summary -> job.equals(summary.name()))
                .findFirst()
                .orElseThrow();
    }

    public JobRepository.JobStatus getJobStatus(String job) {
        return database.query(JobRepository::listStatuses).stream()
                .filter(status -> status.name().equals(job))
                .findFirst()
                .orElseThrow();
    }

    public JobDefinition getDefinition(String job) {
        return database.query(sql -> definitions.getCurrentDefinition(sql, job));
    }

    public RunQueries.RunHealth getRunHealth(String job) {
        return database.query(sql -> RunQueries.getHealth(sql, job));
    }

    public List<ProgressSampleRepository.Point> listProgressHistory(String job, int maxPointCount) {
        return database.query(sql -> ProgressSampleRepository.listHistory(sql, job, maxPointCount));
    }

    public RunSummary getRun(long id) {
        return database.query(sql -> RunRepository.getRun(sql, id));
    }

    /** Returns the runs of {@code job}, or of all jobs if null, with ids below {@code beforeId}, newest first. */
    public List<RunSummary> listLatestRuns(@Nullable String job, long beforeId, int limit) {
        return database.query(sql -> {
            if (job != null) {
                JobRepository.requireJob(sql, job);
            }
            return RunQueries.listLatestRuns(sql, job, beforeId, limit);
        });
    }

    public Optional<RunSummary> findCurrentRun(String job) {
        return database.query(sql -> RunQueries.findCurrentRun(sql, job));
    }

    public Optional<String> findLatestError(long runId) {
        return database.query(sql -> RunQueries.findLatestError(sql, runId));
    }

    /** Groups only the first {@code maxFailureCount} failures, filtered by {@code state} if it is not null. */
    public RunReport getRunReport(long id, @Nullable TaskState state, long maxFailureCount) {
        return database.query(sql -> {
            RunSummary run = RunRepository.getRun(sql, id);
            RunContext context = RunRepository.findContext(sql, definitions, id).orElseThrow();
            return new RunReport(
                    run,
                    requireNonNull(context.variables().get("run")),
                    StepStatisticsQueries.listStepStatistics(sql, run),
                    listStepNodes(context.steps()),
                    FanInQueries.countFanIns(sql, id),
                    FanInQueries.listBlockedFanIns(sql, id, MAX_BLOCKED_FAN_INS),
                    TaskQueries.listFailureGroups(sql, id, state, maxFailureCount, MAX_FAILURE_GROUPS),
                    run.hasEnded() ? List.of() : RunningTaskRepository.listRunningTasks(sql, id));
        });
    }

    private static List<StepNode> listStepNodes(StepSequence steps) {
        return steps.steps().stream()
                .limit(1)
                .flatMap(steps::streamSubtree)
                .map(step -> new StepNode(
                        step.name(),
                        steps.listAncestorNames(step).size(),
                        step.isFanIn(),
                        !step.isTask() && !step.isFanIn()))
                .toList();
    }

    public List<FanInQueries.FanInCounts> countFanIns(long runId) {
        return database.query(sql -> FanInQueries.countFanIns(sql, runId));
    }

    /** Returns the job's latest backfill. */
    public Optional<BackfillSummary> findBackfill(String job) {
        return database.query(sql -> {
            JobRepository.requireJob(sql, job);
            return BackfillService.findBackfill(sql, job);
        });
    }

    /** Returns the {@code limit} largest groups of all the failures of a run. */
    public List<TaskQueries.FailureGroup> listFailureGroups(long runId, int limit) {
        return database.query(sql -> TaskQueries.listFailureGroups(sql, runId, null, Long.MAX_VALUE, limit));
    }

    public List<TaskQueries.TaskSummary> listTasks(long runId, @Nullable TaskState state, long afterId, int limit) {
        return database.query(sql -> TaskQueries.listTasks(sql, runId, state, afterId, Long.MAX_VALUE, limit));
    }

    public TaskQueries.Page getTaskPage(long runId, @Nullable TaskState state, long afterId, int pageSize) {
        return database.query(sql -> TaskQueries.getPage(sql, runId, state, afterId, pageSize));
    }

    public TaskQueries.TaskSummary getTask(long runId, long taskId) {
        return database.query(sql -> TaskQueries.getTask(sql, runId, taskId));
    }

    /** See {@link TaskSearch#findPage}. */
    public TaskQueries.Page searchTasks(
            long runId, @Nullable TaskState state, String where, long afterId, int limit, long maxScannedCount) {
        RunContext run = database.query(sql -> RunRepository.findContext(
                        sql, definitions, RunRepository.getRun(sql, runId).id()))
                .orElseThrow();
        return new TaskSearch(database, run, where).findPage(state, afterId, limit, maxScannedCount);
    }

    public TaskDetails getTaskDetails(long taskId) {
        return database.query(sql -> TaskDetailsQueries.getTask(sql, taskId));
    }

    public Optional<Long> findTaskId(String job, String key) {
        return database.query(sql -> {
            JobRepository.requireJob(sql, job);
            return TaskDetailsQueries.findTaskId(sql, job, key);
        });
    }

    /** An unknown {@code key} throws a {@link NotFoundException}. */
    public long getTaskId(String job, String key) {
        return findTaskId(job, key)
                .orElseThrow(() -> new NotFoundException(
                        "job " + job + " has no task with the key " + Strings.abbreviate(key, 255)));
    }

    public List<TaskDetails> listScheduledTasks(String job, int limit) {
        return database.query(sql -> {
            JobRepository.requireJob(sql, job);
            return TaskDetailsQueries.listScheduledTasks(sql, job, limit);
        });
    }

    public TaskQueries.StoredTask getStoredTask(long taskId) {
        return database.query(sql -> TaskQueries.getStoredTask(sql, taskId));
    }

    public List<WorkerRepository.Report> listLiveWorkers() {
        return database.query(WorkerRepository::listLiveWorkers);
    }

    public List<WorkerRepository.Heartbeat> listHeartbeats(Duration maxAge) {
        return database.query(sql -> WorkerRepository.listHeartbeats(sql, maxAge));
    }
}
