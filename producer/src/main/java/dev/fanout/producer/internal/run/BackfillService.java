package dev.fanout.producer.internal.run;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.time.CronSchedule;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.store.cluster.InstallationRepository;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.run.BackfillRepository;
import dev.fanout.store.run.RunState;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts, previews and cancels backfills. A job has at most one that is active. Thread-safe. */
public final class BackfillService {
    private static final int MAX_FIRE_TIMES = 10_000;
    private static final int MAX_PARALLELISM = 100;

    private final Database database;
    private final RunLifecycleService lifecycleService;

    public BackfillService(Database database, RunLifecycleService lifecycleService) {
        this.database = database;
        this.lifecycleService = lifecycleService;
    }

    public BackfillSummary previewBackfill(JobDefinition job, BackfillOptions options) {
        return summarizeWindows(job, options, database.query(sql -> listUncoveredWindows(sql, job, options)));
    }

    /** If a backfill with the same range and parameters is active, returns that one. */
    public BackfillSummary startBackfill(JobDefinition job, @Nullable Path jobFile, BackfillOptions options) {
        return database.queryInTransaction(transaction -> {
            JobRepository.acquireLaunchLock(transaction, job.name());
            Optional<BackfillRepository.Backfill> latest = BackfillRepository.lockBackfill(transaction, job.name());
            List<BackfillRepository.Window> windows = listUncoveredWindows(transaction, job, options);
            JsonNode params = job.parameters().resolveValues(options.params());
            Optional<BackfillSummary> active =
                    findBackfill(transaction, job.name()).filter(backfill -> !backfill.hasEnded());
            if (active.isPresent()) {
                requireSameBackfill(latest.orElseThrow(), options, params);
                return active.get();
            }
            if (windows.isEmpty()) {
                return summarizeWindows(job, options, windows);
            }
            BackfillRepository.replaceBackfill(
                    transaction,
                    new BackfillRepository.Backfill(
                            job.name(),
                            JobRegistry.registerFile(transaction, job, jobFile),
                            options.from(),
                            options.to(),
                            params,
                            options.parallelism(),
                            false),
                    windows);
            job.listFileNames().forEach(name -> storeFile(transaction, job, requireNonNull(jobFile), name));
            BackfillLauncher.startNextRuns(transaction, job.name());
            RunNotificationListener.sendNotification(transaction, job.name());
            return findBackfill(transaction, job.name()).orElseThrow();
        });
    }

    private static void requireSameBackfill(
            BackfillRepository.Backfill active, BackfillOptions options, JsonNode params) {
        if (!active.from().equals(options.from())
                || !active.to().equals(options.to())
                || !active.params().equals(Json.parseStored(Json.write(params)))) {
            throw new BadInputException(
                    "another backfill of %s is active, from %s to %s; wait for it, or cancel it first"
                            .formatted(active.job(), active.from(), active.to()));
        }
    }

    private static void storeFile(Transaction transaction, JobDefinition job, Path jobFile, String name) {
        Path file = jobFile.resolveSibling(name);
        try (OutputStream copy = BackfillRepository.createFile(transaction, job.name(), name)) {
            Files.copy(file, copy);
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(file, e), e);
        }
    }

    /** Returns the job's latest backfill. */
    public static Optional<BackfillSummary> findBackfill(SqlSession sql, String job) {
        return BackfillRepository.findBackfill(sql, job)
                .map(backfill -> new BackfillSummary(
                        job, backfill.from(), backfill.to(), BackfillRepository.listRuns(sql, job)));
    }

    /** Starts no further run, and cancels the active ones. */
    public BackfillSummary cancelBackfill(String job) {
        BackfillSummary backfill = database.queryInTransaction(transaction -> {
            JobRepository.requireJob(transaction, job);
            BackfillRepository.lockBackfill(transaction, job);
            BackfillSummary active = findBackfill(transaction, job)
                    .filter(latest -> !latest.hasEnded())
                    .orElseThrow(() -> new BadInputException("job " + job + " has no active backfill"));
            BackfillRepository.markCancelled(transaction, job);
            return active;
        });
        backfill.runs().stream()
                .filter(run -> run.state().equals(RunState.RUNNING.getLabel()))
                .forEach(run -> lifecycleService.cancelRunIfActive(requireNonNull(run.run())));
        return database.query(sql -> findBackfill(sql, job)).orElseThrow();
    }

    private static BackfillSummary summarizeWindows(
            JobDefinition job, BackfillOptions options, List<BackfillRepository.Window> windows) {
        return new BackfillSummary(
                job.name(),
                options.from(),
                options.to(),
                windows.stream()
                        .map(window -> new BackfillSummary.FireTime(window.time(), null, "waiting"))
                        .toList());
    }

    private static List<BackfillRepository.Window> listUncoveredWindows(
            SqlSession sql, JobDefinition job, BackfillOptions options) {
        JsonNode params = job.parameters().resolveValues(options.params());
        List<BackfillRepository.Window> windows =
                listWindows(job, options, InstallationRepository.getDatabaseTime(sql));
        Set<Instant> coveredTimes = BackfillRepository.filterCoveredTimes(
                sql,
                job.name(),
                windows.stream().map(BackfillRepository.Window::time).toList(),
                params,
                job.parameters().areDefaults(params));
        return windows.stream()
                .filter(window -> !coveredTimes.contains(window.time()))
                .toList();
    }

    private static List<BackfillRepository.Window> listWindows(
            JobDefinition job, BackfillOptions options, Instant now) {
        CronSchedule schedule = job.schedule();
        if (schedule == null) {
            throw new BadInputException("job " + job.name()
                    + " has no schedule, so it has no fire times; start one run for a time instead");
        }
        if (options.parallelism() < 1 || options.parallelism() > MAX_PARALLELISM) {
            throw new BadInputException("the number of parallel runs must be from 1 to " + MAX_PARALLELISM + "; found "
                    + options.parallelism());
        }
        RunVariable.requireSupportedTime(options.from());
        RunVariable.requireSupportedTime(options.to());
        List<Instant> times = Stream.iterate(
                        schedule.getNextFireTime(options.from().minusNanos(1)),
                        time -> !time.isAfter(options.to()) && !time.isAfter(now),
                        schedule::getNextFireTime)
                .limit(MAX_FIRE_TIMES + 1)
                .toList();
        if (times.isEmpty()) {
            throw new BadInputException("the schedule of %s has no past fire time from %s to %s"
                    .formatted(job.name(), options.from(), options.to()));
        }
        if (times.size() > MAX_FIRE_TIMES) {
            throw new BadInputException("the backfill passes the limit of 10,000 fire times; end it at "
                    + times.get(MAX_FIRE_TIMES - 1) + " or earlier");
        }
        return IntStream.range(0, times.size())
                .mapToObj(index -> new BackfillRepository.Window(
                        times.get(index),
                        index > 0
                                ? times.get(index - 1)
                                : RunVariable.findPrecedingFireTime(schedule, times.get(0))
                                        .orElse(null)))
                .toList();
    }
}
