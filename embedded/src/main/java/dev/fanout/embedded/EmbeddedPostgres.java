package dev.fanout.embedded;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.internal.text.Strings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.FileUtils;

/** The embedded PostgreSQL: durable, on loopback, and behind a generated password. */
final class EmbeddedPostgres implements EmbeddedServer {
    private static final int MAX_START_ATTEMPTS = 5;
    private static final String SETTINGS = """

            listen_addresses = '127.0.0.1'
            unix_socket_directories = ''
            max_connections = 300
            shared_buffers = 256MB
            max_wal_size = 2GB
            scram_iterations = 4096
            """;

    private final Path baseDirectory;
    private final Path dataDirectory;

    EmbeddedPostgres(Path baseDirectory) {
        this.baseDirectory = baseDirectory;
        this.dataDirectory = baseDirectory.resolve("data");
    }

    @Override
    public String getName() {
        return "postgres";
    }

    boolean hasData() {
        return Files.isDirectory(dataDirectory);
    }

    String readPassword() {
        try {
            return Files.readString(baseDirectory.resolve("password")).strip();
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(baseDirectory.resolve("password"), e), e);
        }
    }

    @Override
    public int ensureStarted() throws IOException, InterruptedException {
        List<String> pidFileLines = readActivePidFile();
        if (pidFileLines.size() >= 8 && pidFileLines.get(7).startsWith("ready")) {
            return Integer.parseInt(pidFileLines.get(3).strip());
        }
        stop();
        PrivateFiles.createDirectory(baseDirectory);
        PostgresBinaries.unpackIfAbsent(baseDirectory.resolve("programs"));
        if (!hasData()) {
            initializeDatabase();
        }
        // Retry: another process may bind the port first, and the backends of a killed server take time to exit.
        for (int attempt = 1; ; attempt++) {
            int port = Ports.reuseOrAllocate(baseDirectory.resolve("port"));
            try {
                Files.deleteIfExists(dataDirectory.resolve("postmaster.pid"));
                runBinary("pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-t", "600", "-o", "-p " + port);
                return port;
            } catch (IOException e) {
                if (attempt == MAX_START_ATTEMPTS) {
                    throw new IOException(e.getMessage() + " See " + baseDirectory.resolve("log"), e);
                }
                Thread.sleep(500);
            }
        }
    }

    /** Runs initdb in a staging directory and renames it atomically, so that a kill never leaves a partial database. */
    private void initializeDatabase() throws IOException, InterruptedException {
        PrivateFiles.writeFile(baseDirectory.resolve("password"), PrivateFiles.generatePassword());
        String stagingDirectoryName = "data-" + ProcessHandle.current().pid();
        FileUtils.deleteDirectory(baseDirectory.resolve(stagingDirectoryName).toFile());
        runBinary(
                "initdb",
                "-D",
                stagingDirectoryName,
                "-U",
                "postgres",
                "-A",
                "scram-sha-256",
                "--pwfile=password",
                // Key stretching adds nothing to 192 random bits, and costs processor time in every connection.
                // SETTINGS restores the default for other roles.
                "--set=scram_iterations=1",
                "-E",
                "UTF8",
                "--no-locale",
                "--locale-provider=builtin",
                "--builtin-locale=C.UTF-8");
        Files.writeString(
                baseDirectory.resolve(stagingDirectoryName).resolve("postgresql.conf"),
                SETTINGS,
                StandardOpenOption.APPEND,
                StandardOpenOption.SYNC);
        Files.move(baseDirectory.resolve(stagingDirectoryName), dataDirectory, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void stop() throws IOException, InterruptedException {
        if (!readActivePidFile().isEmpty()) {
            runBinary("pg_ctl", "stop", "-D", "data", "-m", "fast", "-w", "-t", "600");
        }
    }

    /**
     * Returns the lines of postmaster.pid, or none if the file is stale after a crash or a copy of the data directory.
     */
    private List<String> readActivePidFile() throws IOException {
        List<String> lines;
        try {
            lines = Files.readAllLines(dataDirectory.resolve("postmaster.pid"));
        } catch (NoSuchFileException e) {
            return List.of();
        }
        boolean isOwnServerRunning = lines.size() >= 2
                && Path.of(lines.get(1)).equals(dataDirectory)
                && ProcessHandle.of(Long.parseLong(lines.get(0).strip()))
                        .flatMap(process -> process.info().command())
                        .filter(command -> command.contains("postgres"))
                        .isPresent();
        return isOwnServerRunning ? lines : List.of();
    }

    void runBinary(String binaryName, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        if ("root".equals(System.getProperty("user.name"))
                && System.getProperty("os.name").equals("Linux")) {
            // PostgreSQL does not run as root. In a separate user namespace it is unprivileged, and is not root.
            command.addAll(List.of("unshare", "--user"));
        }
        command.add(baseDirectory.resolve("programs/bin").resolve(binaryName).toString());
        command.addAll(List.of(arguments));
        Path outputFile = baseDirectory.resolve(binaryName + ".out");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(baseDirectory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(outputFile.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        Process process = builder.start();
        process.getOutputStream().close();
        if (process.waitFor() != 0) {
            String outputText = Strings.abbreviate(Files.readString(outputFile), 2_000);
            throw new IOException(
                    outputText.startsWith("unshare:")
                            ? "PostgreSQL cannot run as root here; use another user (" + outputText + ")"
                            : outputText);
        }
    }
}
