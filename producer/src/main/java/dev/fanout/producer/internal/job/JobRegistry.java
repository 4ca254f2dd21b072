package dev.fanout.producer.internal.job;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.job.JobSourceRepository;
import dev.fanout.store.job.ScheduleRepository;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Registers job definitions from files, applications and schedulers. Thread-safe. */
public final class JobRegistry {
    private final Database database;
    private final DefinitionCache definitions;

    public JobRegistry(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /** An unknown {@code name} throws a {@link BadInputException} with suggestions. */
    public JobDefinition getCurrentDefinition(String name) {
        return database.query(sql -> definitions.getCurrentDefinition(sql, name));
    }

    public List<String> listNames() {
        return database.query(JobRepository::listNames);
    }

    /** Sets {@code job} as the current definition unless the job has another owner. A null {@code file} means an application. */
    public void registerDefinition(JobDefinition job, @Nullable Path file) {
        database.executeInTransaction(transaction -> {
            if (file != null) {
                registerFile(transaction, job, file);
            } else if (JobOwnershipPolicy.mayApplicationReplace(
                    JobSourceRepository.listOwners(transaction, job), job)) {
                JobRepository.setCurrentDefinition(transaction, job, JobSource.of(job, null));
            }
        });
    }

    /** Makes {@code job} the current definition for a manual run of {@code file}, and returns the definition's id. */
    public static long registerFile(Transaction transaction, JobDefinition job, @Nullable Path file) {
        List<JobSourceRepository.Owner> owners = JobSourceRepository.listOwners(transaction, job);
        JobOwnershipPolicy.requireAcceptedFile(owners, job, file);
        return owners.isEmpty()
                ? JobRepository.setCurrentDefinition(transaction, job, JobSource.of(job, file))
                : JobRepository.updateCurrentDefinition(transaction, job);
    }

    /** Makes {@code file} the job's source, regardless of owner. The schedule stops until a scheduler loads the file. */
    public void transferOwnership(JobDefinition job, Path file) {
        JobSource source = JobSource.of(job, file);
        database.executeInTransaction(transaction -> {
            JobSourceRepository.deleteOtherSources(transaction, job.name(), source);
            ScheduleRepository.clearOrphanedSchedules(transaction);
            JobRepository.setCurrentDefinition(transaction, job, source);
        });
    }

    /** Records that a scheduler has loaded {@code job}, which becomes the current definition with its schedule. Returns its id. */
    public long recordLoaded(JobSource source, JobDefinition job) {
        return database.queryInTransaction(transaction -> {
            long definitionId = JobRepository.setCurrentDefinition(transaction, job, source);
            JobSourceRepository.recordLoaded(transaction, source, definitionId);
            ScheduleRepository.setSchedule(transaction, job);
            ScheduleRepository.clearOrphanedSchedules(transaction);
            return definitionId;
        });
    }

    /** See {@link JobSourceRepository#renewSources}. */
    public List<JobSource> renewSources(Map<JobSource, Optional<Long>> definitionIdsBySource) {
        return database.query(sql -> JobSourceRepository.renewSources(sql, definitionIdsBySource));
    }

    public void recordLoadError(JobSource source, String error) {
        database.execute(sql -> JobSourceRepository.recordLoadError(sql, source, error));
    }

    public void recordRemoved(JobSource source) {
        database.executeInTransaction(transaction -> {
            JobRepository.markFileRemoved(transaction, source);
            JobSourceRepository.deleteSource(transaction, source);
            ScheduleRepository.clearOrphanedSchedules(transaction);
        });
    }

    /** Maps each recorded file in {@code directory} to the job name of its last valid definition, or "" if none. */
    public Map<Path, String> listJobNamesByFile(Path directory) {
        return database.query(sql -> JobSourceRepository.listJobNamesByFile(sql, directory));
    }

    /** Returns the file from which the current definition was read. */
    public Optional<Path> findFile(String name) {
        return database.query(sql -> JobRepository.findFile(sql, name));
    }

    /** Returns the file from which the current definition was read, unless a scheduler watches that file. */
    public Optional<Path> findUnwatchedFile(String name) {
        return database.query(sql -> JobRepository.findUnwatchedFile(sql, name));
    }

    public void setPaused(String name, boolean paused) {
        database.execute(sql -> {
            JobRepository.requireJob(sql, name);
            JobRepository.setPaused(sql, name, paused);
        });
    }
}
