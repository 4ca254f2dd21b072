package dev.fanout.store.job;

import dev.fanout.dsl.model.JobDefinition;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where a job's definition comes from. */
public sealed interface JobSource {
    /** A job file, with an absolute and normalized {@code path}. */
    record File(Path path) implements JobSource {}

    /** YAML text that an application has provided for {@code job}. */
    record Application(String job) implements JobSource {}

    /** A null {@code file} means an application. */
    static JobSource of(JobDefinition job, @Nullable Path file) {
        return file == null
                ? new Application(job.name())
                : new File(file.toAbsolutePath().normalize());
    }

    default @Nullable Path findFile() {
        return this instanceof File file ? file.path() : null;
    }

    default boolean isInDirectory(Path directory) {
        return this instanceof File file && directory.equals(file.path().getParent());
    }
}
