package dev.fanout.producer.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.api.Priority;
import dev.fanout.api.RunOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.producer.internal.job.DataFileDigest;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunFileRepository;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Inserts runs, each with all the data that any process needs to plan it. */
public final class RunLauncher {
    /** The name of the run file that stores an application's rows. */
    static final String APPLICATION_ROWS_FILE = "@rows";

    /** A run's id, and whether the run was already active. */
    public record LaunchResult(long id, boolean wasActive) {}

    private final Database database;
    private final DefinitionCache definitions;

    public RunLauncher(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /**
     * Starts a manual run.
     *
     * @param jobFile null only for a job that reads no files
     * @param reuseActiveRun whether to return an active manual run with the same definition, files and overrides, if
     *     one exists
     */
    public LaunchResult startManualRun(
            JobDefinition job, @Nullable Path jobFile, boolean reuseActiveRun, RunOptions options) {
        if (job.isQueue()) {
            throw new BadInputException(
                    "job " + job.name()
                            + " has a queue step; load it with fanout up or fanout scheduler, and add tasks with fanout enqueue");
        }
        return database.queryInTransaction(transaction -> {
            if (reuseActiveRun) {
                // The second of two concurrent requests must see the run that the first has inserted.
                JobRepository.acquireLaunchLock(transaction, job.name());
            }
            long definitionId = JobRegistry.registerFile(transaction, job, jobFile);
            RunVariable variable = resolveVariable(transaction, job, options);
            boolean hasOverrides = variable.hasOverrides(job, options);
            String digest = DataFileDigest.compute(job, jobFile)
                    + (hasOverrides || options.isFullRefresh()
                            ? Json.write(Json.toTree(Arrays.asList(
                                    options.time().orElse(null),
                                    options.previous().orElse(null),
                                    options.isFullRefresh(),
                                    variable.params())))
                            : "");
            Optional<Long> activeRunId = reuseActiveRun
                    ? RunRepository.findActiveManualRun(transaction, job.name(), definitionId, digest)
                    : Optional.empty();
            if (activeRunId.isPresent()) {
                return new LaunchResult(activeRunId.get(), true);
            }
            long id = RunUpdates.insertRun(
                    transaction, job.name(), definitionId, RunCause.MANUAL, options.priority(), variable.toJson());
            if (hasOverrides) {
                RunUpdates.markOverridden(transaction, id);
            }
            RunUpdates.setFileDigest(transaction, id, digest);
            copyJobFiles(transaction, id, job, jobFile);
            RunNotificationListener.sendNotification(transaction, job.name());
            return new LaunchResult(id, false);
        });
    }

    /** Starts the run for {@code fireTime}, in the transaction that has locked the job's schedule. */
    public static long startScheduledRun(
            Transaction transaction, JobSource source, JobDefinition job, Instant fireTime) {
        long id = insertRun(
                transaction,
                job.name(),
                JobRepository.setCurrentDefinition(transaction, job, source),
                RunCause.SCHEDULE,
                Priority.NORMAL,
                fireTime,
                job.parameters().resolveValues(Map.of()));
        copyJobFiles(transaction, id, job, source.findFile());
        return id;
    }

    /** Inserts a replay's run, which has no tasks yet. {@code job} becomes the current definition. */
    public static long insertReplayRun(Transaction transaction, JobDefinition job) {
        return insertRun(
                transaction,
                job.name(),
                JobRepository.updateCurrentDefinition(transaction, job),
                RunCause.REPLAY,
                Priority.NORMAL,
                null,
                Json.createObject());
    }

    /** Inserts an open queue run. */
    public static long insertQueueRun(Transaction transaction, String job, long definitionId, Priority priority) {
        return insertRun(transaction, job, definitionId, RunCause.QUEUE, priority, null, Json.createObject());
    }

    /** Starts a run in the application's transaction. {@code rows} replaces the output of the first step. */
    public long startRunFromRows(Connection connection, String job, Iterable<?> rows, RunOptions options) {
        return startRunFromRows(database.joinTransaction(connection), job, rows, options);
    }

    /** Starts a run from {@code rows} in a new transaction. */
    public long startRunFromRows(String job, Iterable<?> rows, RunOptions options) {
        return database.queryInTransaction(transaction -> startRunFromRows(transaction, job, rows, options));
    }

    private long startRunFromRows(Transaction transaction, String job, Iterable<?> rows, RunOptions options) {
        long definitionId = JobRepository.getCurrentDefinitionId(transaction, job);
        JobDefinition definition = definitions.getDefinition(transaction, definitionId);
        if (definition.steps().steps().stream().skip(1).anyMatch(step -> step.source() instanceof StepSource.File)) {
            throw new BadInputException(
                    "a run of an application's rows has no files, but job " + job + " reads one after its first step");
        }
        long id = RunUpdates.insertRun(
                transaction,
                job,
                definitionId,
                RunCause.APPLICATION,
                options.priority(),
                resolveVariable(transaction, definition, options).toJson());
        try (OutputStream file = RunFileRepository.createFile(transaction, id, APPLICATION_ROWS_FILE)) {
            String separator = "[";
            for (Object row : rows) {
                file.write((separator + Json.write(Json.toTree(row))).getBytes(UTF_8));
                separator = ",";
            }
            file.write((separator.equals("[") ? "[]" : "]").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return id;
    }

    /** Returns the {@code $run} that a run started now would have. */
    public RunVariable previewRunVariable(JobDefinition job, RunOptions options) {
        return database.query(sql -> resolveVariable(sql, job, options));
    }

    private static RunVariable resolveVariable(SqlSession sql, JobDefinition job, RunOptions options) {
        RunRepository.RunTimes times = RunRepository.getRunTimes(sql, job.name());
        return RunVariable.resolve(
                job,
                options,
                times.now(),
                before -> before.isEmpty()
                        ? Optional.ofNullable(times.previous())
                        : RunRepository.findPreviousTime(sql, job.name(), before.get()));
    }

    private static long insertRun(
            Transaction transaction,
            String job,
            long definitionId,
            RunCause cause,
            Priority priority,
            @Nullable Instant fireTime,
            JsonNode params) {
        RunRepository.RunTimes times = RunRepository.getRunTimes(transaction, job);
        return RunUpdates.insertRun(
                transaction,
                job,
                definitionId,
                cause,
                priority,
                new RunVariable(Objects.requireNonNullElse(fireTime, times.now()), times.previous(), params).toJson());
    }

    /** Copies the job's data files into the run. A file that cannot be read becomes the run's error. */
    private static void copyJobFiles(Transaction transaction, long runId, JobDefinition job, @Nullable Path jobFile) {
        for (String name : job.listFileNames()) {
            Path file = requireNonNull(jobFile).resolveSibling(name);
            try (InputStream content = Files.newInputStream(file);
                    OutputStream copy = RunFileRepository.createFile(transaction, runId, name)) {
                content.transferTo(copy);
            } catch (IOException e) {
                RunUpdates.recordPlanningError(transaction, runId, FileErrorMessages.describe(file, e));
                return;
            }
        }
    }
}
