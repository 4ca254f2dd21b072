package dev.fanout.producer.internal.job;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.job.JobSourceRepository.Owner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Protects a job that a scheduler or an application owns from another definition with the same job name. A run of a narrowed
 * copy would replace the definition and advance {@code $run.previous} for rows that it never covered.
 */
final class JobOwnershipPolicy {
    private JobOwnershipPolicy() {}

    /** Accepts an owner's own file, or a copy with the same text and the same data files. */
    static void requireAcceptedFile(List<Owner> owners, JobDefinition job, @Nullable Path file) {
        if (!owners.isEmpty() && owners.stream().noneMatch(owner -> isAcceptedByOwner(owner, job, file))) {
            throw newConflictException(job, owners.get(0), "this file");
        }
    }

    /** Returns true if an application may replace the definition, and false if a scheduler's file has the same text. */
    static boolean mayApplicationReplace(List<Owner> owners, JobDefinition job) {
        if (owners.stream().allMatch(owner -> owner.source() instanceof JobSource.Application)) {
            return true;
        }
        if (owners.stream().noneMatch(Owner::hasSameText)) {
            throw newConflictException(job, owners.get(0), "this definition");
        }
        return false;
    }

    private static boolean isAcceptedByOwner(Owner owner, JobDefinition job, @Nullable Path file) {
        Path ownerFile = owner.source().findFile();
        if (ownerFile == null || file == null) {
            return owner.hasSameText();
        }
        return isSameFile(ownerFile, file)
                || (owner.hasSameText()
                        && DataFileDigest.compute(job, ownerFile).equals(DataFileDigest.compute(job, file)));
    }

    private static boolean isSameFile(Path ownerFile, Path file) {
        try {
            return Files.isSameFile(ownerFile, file.toAbsolutePath().normalize());
        } catch (IOException e) {
            return false;
        }
    }

    private static BadInputException newConflictException(JobDefinition job, Owner owner, String subject) {
        return new BadInputException(
                "job %s belongs to %s, and %s differs from it%s. Give the copy another name:, or if the owner no longer exists, use fanout run --take-over"
                        .formatted(
                                job.name(),
                                owner.source() instanceof JobSource.File file
                                        ? "a scheduler's file " + file.path()
                                        : "an application",
                                subject,
                                job.listFileNames().isEmpty() ? "" : " or has other data files"));
    }
}
