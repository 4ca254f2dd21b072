package dev.fanout.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.fixture.ControllableProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** An embedded PostgreSQL server dedicated to one test. */
public final class PostgresNode implements ControllableProcess, AutoCloseable {
    public static final Path DEBIAN_BINARIES = Path.of("/usr/lib/postgresql/15/bin");

    private static Path templateDirectory;

    private final Path directory;
    private final EmbeddedPostgres postgres;
    private int port;

    private PostgresNode(Path directory) {
        this.directory = directory;
        this.postgres = new EmbeddedPostgres(directory);
        start();
    }

    /** Starts a copy of an initialized server, because unpacking and initializing one takes several seconds. */
    public static PostgresNode startFromTemplate(Path directory) throws IOException, InterruptedException {
        Path template = getOrCreateTemplate();
        Files.createSymbolicLink(Files.createDirectories(directory).resolve("programs"), template.resolve("programs"));
        Files.copy(template.resolve("password"), directory.resolve("password"));
        copyDirectory(template.resolve("data"), directory.resolve("data"));
        return new PostgresNode(directory);
    }

    private static synchronized Path getOrCreateTemplate() throws IOException, InterruptedException {
        if (templateDirectory == null) {
            Path directory =
                    Files.createTempDirectory("fanout-postgres-template").toRealPath();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(directory.toFile())));
            new PostgresNode(directory).close();
            templateDirectory = directory;
        }
        return templateDirectory;
    }

    /** PostgreSQL checks the permissions of its data directory, so the copy preserves them. */
    private static void copyDirectory(Path source, Path target) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("cp", "-a", source.toString(), target.toString())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Starts the server. A restart reuses the same port. */
    public void start() {
        try {
            port = postgres.ensureStarted();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public int getPort() {
        return port;
    }

    public String getUrl() {
        return "postgres://postgres:" + postgres.readPassword() + "@127.0.0.1:" + port + "/postgres?sslmode=disable";
    }

    @Override
    public List<ProcessHandle> getProcessHandles() {
        try {
            return ProcessHandle.of(Long.parseLong(Files.readAllLines(directory.resolve("data/postmaster.pid"))
                            .get(0)))
                    .stream()
                    .flatMap(parent -> Stream.concat(Stream.of(parent), parent.descendants()))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Stops the server cleanly, which releases its shared memory; SIGKILL does not. */
    @Override
    public void close() throws IOException, InterruptedException {
        resume();
        postgres.stop();
    }

    /** Restarts this server with a synchronous standby, which is a copy of its data in {@code standbyDirectory}. */
    public PostgresNode startStandby(Path standbyDirectory) throws IOException, InterruptedException {
        postgres.stop();
        copyDirectory(directory, standbyDirectory);
        Files.writeString(directory.resolve("data/postgresql.auto.conf"), "synchronous_standby_names = '*'\n");
        start();
        Files.createFile(standbyDirectory.resolve("data/standby.signal"));
        Files.writeString(
                standbyDirectory.resolve("data/postgresql.auto.conf"),
                "primary_conninfo = 'host=127.0.0.1 port=%d user=postgres password=%s'\n"
                        .formatted(port, postgres.readPassword()));
        return new PostgresNode(standbyDirectory);
    }

    /** Starts a server from Debian's package instead of the embedded binaries. */
    public static PostgresNode startFromDebianPackage(Path directory) throws IOException, InterruptedException {
        assumeTrue(Files.isDirectory(DEBIAN_BINARIES), "postgresql-15 is not installed");
        Files.createSymbolicLink(Files.createDirectories(directory).resolve("programs"), DEBIAN_BINARIES.getParent());
        Files.writeString(directory.resolve("password"), "password");
        new EmbeddedPostgres(directory)
                .runBinary(
                        "initdb",
                        "-D",
                        "data",
                        "-U",
                        "postgres",
                        "-A",
                        "scram-sha-256",
                        "--pwfile=password",
                        "-E",
                        "UTF8",
                        "--no-locale");
        Files.writeString(
                directory.resolve("data/postgresql.conf"), "unix_socket_directories = ''\n", StandardOpenOption.APPEND);
        return new PostgresNode(directory);
    }
}
