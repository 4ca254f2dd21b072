package dev.fanout.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Controls the embedded Kafka: a child JVM that runs {@link BrokerMain} and holds a file lock until it exits. */
final class EmbeddedKafka implements EmbeddedServer {
    static final String NAME = "kafka";

    /** The lock that the broker's process holds. */
    static final String LIVENESS_LOCK = "kafka-alive";

    private static final int MAX_START_ATTEMPTS = 3;
    private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

    private final Path dataDirectory;

    EmbeddedKafka(Path dataDirectory) {
        this.dataDirectory = dataDirectory;
    }

    /** Returns the file that contains the process id and the port once the broker is ready. */
    static Path getReadyFile(Path dataDirectory) {
        return dataDirectory.resolve("kafka/ready");
    }

    @Override
    public String getName() {
        return NAME;
    }

    @Override
    public int ensureStarted() throws IOException, InterruptedException {
        Process brokerProcess = null;
        int attemptCount = 0;
        for (long startNanos = System.nanoTime();
                System.nanoTime() - startNanos < START_TIMEOUT.toNanos();
                Thread.sleep(20)) {
            // Testing the lock acquires it briefly, so skip the test while the launched broker may be acquiring it.
            boolean isStarting = brokerProcess != null && brokerProcess.isAlive();
            if (isStarting ? Files.exists(getReadyFile(dataDirectory)) : isRunning()) {
                return (int) readReadyFileField(1);
            }
            if (!isStarting && EmbeddedCluster.isUnused(dataDirectory, LIVENESS_LOCK)) {
                // Retry, because another process may have bound one of the broker's ports first.
                if (++attemptCount > MAX_START_ATTEMPTS) {
                    break;
                }
                brokerProcess = launchBroker();
            }
        }
        throw new IOException("Kafka did not start; see " + dataDirectory.resolve("kafka/log"));
    }

    private boolean isRunning() throws IOException {
        return !EmbeddedCluster.isUnused(dataDirectory, LIVENESS_LOCK) && Files.exists(getReadyFile(dataDirectory));
    }

    private long readReadyFileField(int fieldIndex) throws IOException {
        return Long.parseLong(Files.readString(getReadyFile(dataDirectory)).split(" ", -1)[fieldIndex]);
    }

    private Process launchBroker() throws IOException {
        PrivateFiles.createDirectory(dataDirectory.resolve("kafka"));
        KafkaCredentials.createIfAbsent(dataDirectory);
        Files.deleteIfExists(getReadyFile(dataDirectory));
        List<String> command = new ArrayList<>();
        if (!System.getProperty("os.name").startsWith("Windows")) {
            // Ctrl-C signals the whole process group, and the broker must keep running while workers drain.
            command.addAll(List.of("/bin/sh", "-c", "trap '' INT HUP; exec \"$@\"", "sh"));
        }
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                // The broker's load is low, so optimizing JIT compilation would cost more than it saves.
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Dfile.encoding=UTF-8",
                "-D" + EmbeddedCluster.LIBRARY_LOG_LEVEL_PROPERTY + "=warn",
                // On an application's class path, Logback would otherwise log at debug level.
                "-Dlogback.configurationFile=dev/fanout/embedded/broker-logback.xml",
                "dev.fanout.embedded.BrokerMain",
                dataDirectory.toString()));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(dataDirectory.resolve("kafka/log").toFile());
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process process = builder.start();
        process.getOutputStream().close();
        return process;
    }

    @Override
    public void stop() throws IOException, InterruptedException {
        if (!isRunning()) {
            return;
        }
        Optional<ProcessHandle> process = ProcessHandle.of(readReadyFileField(0));
        process.ifPresent(ProcessHandle::destroy);
        for (long startNanos = System.nanoTime();
                !EmbeddedCluster.isUnused(dataDirectory, LIVENESS_LOCK);
                Thread.sleep(10)) {
            if (System.nanoTime() - startNanos > Duration.ofSeconds(30).toNanos()) {
                process.ifPresent(ProcessHandle::destroyForcibly);
                return;
            }
        }
    }
}
