package dev.fanout.embedded;

import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.FileUtils;
import org.tukaani.xz.XZInputStream;

/**
 * Unpacks the PostgreSQL binaries into the data directory. They are never replaced, so their version always matches the
 * data.
 */
final class PostgresBinaries {
    private PostgresBinaries() {}

    static void unpackIfAbsent(Path target) throws IOException {
        if (Files.isDirectory(target)) {
            return;
        }
        Path stagingDirectory = target.resolveSibling("programs-partial");
        FileUtils.deleteDirectory(stagingDirectory.toFile());
        try (TarArchiveInputStream archive =
                new TarArchiveInputStream(new XZInputStream(new BufferedInputStream(openArchive())))) {
            for (TarArchiveEntry entry = archive.getNextEntry(); entry != null; entry = archive.getNextEntry()) {
                if (!entry.isDirectory()) {
                    unpackEntry(archive, entry, entry.resolveIn(stagingDirectory));
                }
            }
        }
        Files.move(stagingDirectory, target, StandardCopyOption.ATOMIC_MOVE);
    }

    private static void unpackEntry(InputStream archive, TarArchiveEntry entry, Path file) throws IOException {
        Files.createDirectories(requireNonNull(file.getParent()));
        if (entry.isSymbolicLink()) {
            Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
            return;
        }
        Files.copy(archive, file);
        if ((entry.getMode() & 0100) != 0 && !file.toFile().setExecutable(true)) {
            throw new IOException("cannot make " + file + " executable");
        }
    }

    private static InputStream openArchive() throws IOException {
        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String platform = os.startsWith("mac") ? "darwin" : os.startsWith("windows") ? "windows" : "linux";
        String name = "/postgres-" + platform
                + (System.getProperty("os.arch").equals("aarch64") ? "-arm_64" : "-x86_64") + ".txz";
        InputStream archive = PostgresBinaries.class.getResourceAsStream(name);
        if (archive == null) {
            throw new IOException("this build has no PostgreSQL for " + os + " on " + System.getProperty("os.arch")
                    + "; build it here, or set FANOUT_KAFKA and FANOUT_DB");
        }
        return archive;
    }
}
