package dev.fanout.producer.internal.job;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.model.JobDefinition;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/** Computes a checksum of a job's data files. */
public final class DataFileDigest {
    private DataFileDigest() {}

    /** Returns the size and CRC-32 of each of the data files of {@code job}, for change detection. */
    public static String compute(JobDefinition job, @Nullable Path jobFile) {
        StringJoiner digest = new StringJoiner(" ");
        for (String name : job.listFileNames()) {
            try (CheckedInputStream content = new CheckedInputStream(
                    Files.newInputStream(requireNonNull(jobFile).resolveSibling(name)), new CRC32())) {
                digest.add(content.transferTo(OutputStream.nullOutputStream()) + ":"
                        + content.getChecksum().getValue());
            } catch (IOException e) {
                digest.add("unreadable");
            }
        }
        return digest.toString();
    }
}
