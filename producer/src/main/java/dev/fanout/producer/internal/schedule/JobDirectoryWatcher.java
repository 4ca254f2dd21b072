package dev.fanout.producer.internal.schedule;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.store.job.JobSource;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Syncs a directory of job files to the store. If a file is invalid, its last valid definition stays in effect. */
public final class JobDirectoryWatcher {
    private static final Logger log = LoggerFactory.getLogger(JobDirectoryWatcher.class);

    private final JobRegistry jobRegistry;
    private final LoadedSources loadedSources;
    private final Path directory;

    /** Each file's text or error at the last poll. */
    private Map<Path, String> lastSnapshot = Map.of();

    /** The last stored snapshot. Only changes are written, so schedulers with different copies do not conflict. */
    private @Nullable Map<Path, String> appliedSnapshot;

    public JobDirectoryWatcher(JobRegistry jobRegistry, Path directory) {
        this.jobRegistry = jobRegistry;
        this.loadedSources = new LoadedSources(jobRegistry);
        this.directory = directory;
    }

    /** Applies a change once two consecutive polls agree, so that a file being saved is not treated as deleted. */
    public void syncDirectory() {
        Map<Path, String> snapshot = new TreeMap<>();
        for (Path file : JobFileParser.listJobFiles(directory)) {
            snapshot.put(file, readTextOrError(file));
        }
        Map<Path, String> previousSnapshot = lastSnapshot;
        lastSnapshot = snapshot;
        if (appliedSnapshot == null || (snapshot.equals(previousSnapshot) && !snapshot.equals(appliedSnapshot))) {
            applySnapshot(snapshot);
        }
    }

    /** Renews the heartbeats also while the directory is unreadable, because its last definitions stay in effect. */
    public void runOnce() {
        loadedSources.renewIfDue();
        syncDirectory();
    }

    private void applySnapshot(Map<Path, String> snapshot) {
        Map<Path, String> jobNamesByFile = new HashMap<>(jobRegistry.listJobNamesByFile(directory));
        Map<Path, String> knownFiles = appliedSnapshot == null ? jobNamesByFile : appliedSnapshot;
        List<Path> removedFiles = knownFiles.keySet().stream()
                .filter(file -> !snapshot.containsKey(file))
                .toList();
        removedFiles.forEach(jobNamesByFile::remove);
        Map<Path, JobDefinition> jobs = new TreeMap<>();
        for (Path file : snapshot.keySet()) {
            try {
                jobs.put(file, JobFileParser.load(file));
            } catch (BadInputException e) {
                reportError(file, String.valueOf(e.getMessage()), snapshot);
            }
        }
        // A file whose job was renamed releases the old name before the check for duplicate names.
        jobs.forEach((file, job) ->
                jobNamesByFile.computeIfPresent(file, (unused, name) -> name.equals(job.name()) ? name : ""));
        jobs.forEach((file, job) -> loadJob(file, job, jobNamesByFile, snapshot));
        // Removals come last, so that the job of a renamed file keeps its last fire time.
        for (Path file : removedFiles) {
            loadedSources.recordRemoved(new JobSource.File(file));
            log.info("{} was removed, and no longer schedules its job", file);
        }
        appliedSnapshot = snapshot;
    }

    private void loadJob(Path file, JobDefinition job, Map<Path, String> jobNamesByFile, Map<Path, String> snapshot) {
        boolean wasOwner = job.name().equals(jobNamesByFile.get(file));
        Optional<Path> conflictingFile = jobNamesByFile.keySet().stream()
                .filter(other -> !other.equals(file) && job.name().equals(jobNamesByFile.get(other)))
                .findFirst();
        if (!wasOwner && conflictingFile.isPresent()) {
            reportError(
                    file,
                    file + ": the job " + job.name() + " is defined in "
                            + conflictingFile.get().getFileName() + " already",
                    snapshot);
        } else if (!wasOwner || hasChanged(file, snapshot)) {
            loadedSources.recordLoaded(new JobSource.File(file), job);
            jobNamesByFile.put(file, job.name());
            log.info(
                    "Loaded job {} from {}: {}",
                    job.name(),
                    file,
                    job.schedule() == null ? "no schedule" : job.schedule());
        }
    }

    private void reportError(Path file, String error, Map<Path, String> snapshot) {
        if (hasChanged(file, snapshot)) {
            loadedSources.recordLoadError(new JobSource.File(file), error);
            log.error("{}", error);
        }
    }

    private boolean hasChanged(Path file, Map<Path, String> snapshot) {
        return appliedSnapshot == null || !Objects.equals(appliedSnapshot.get(file), snapshot.get(file));
    }

    private static String readTextOrError(Path file) {
        try {
            return JobFileParser.read(file);
        } catch (BadInputException e) {
            return "\0" + e.getMessage();
        }
    }
}
