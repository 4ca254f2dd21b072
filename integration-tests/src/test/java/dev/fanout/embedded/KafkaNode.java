package dev.fanout.embedded;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.ClassArchive;
import dev.fanout.fixture.ControllableProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** An embedded Kafka broker dedicated to one test, with overridden settings. */
public final class KafkaNode implements ControllableProcess, AutoCloseable {
    private static final String CLUSTER_ID = "ZmFub3V0LXRlc3Qtbm9kZQ";

    private static final ClassArchive CLASS_ARCHIVE = new ClassArchive("kafka", KafkaNode::runEmbeddedBroker);

    private final Path directory;
    private ChildProcess process;

    public KafkaNode(Path directory, Map<String, String> overrides) throws IOException {
        this.directory = Files.createDirectories(directory);
        Properties settings = BrokerMain.createProperties(directory.resolve("data"), 0);
        settings.setProperty("inter.broker.listener.name", "PLAINTEXT");
        settings.putAll(overrides);
        try (OutputStream file = Files.newOutputStream(directory.resolve("settings"))) {
            settings.store(file, null);
        }
        start();
    }

    /** Entry point of the broker process, which exits when its parent does. */
    public static void main(String[] arguments) throws Exception {
        var unused = ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(0));
        Properties settings = new Properties();
        settings.load(Files.newBufferedReader(Path.of("settings")));
        BrokerMain.startNode(settings, CLUSTER_ID);
        System.err.println("The broker is ready");
    }

    /** The embedded broker exits after its start, because no command is attached to it. */
    private static void runEmbeddedBroker(List<String> jvmOptions, Path directory) throws IOException {
        Files.createDirectory(directory.resolve("kafka"));
        KafkaCredentials.createIfAbsent(directory);
        new ChildProcess(
                        ChildProcess.buildJavaCommand(jvmOptions, BrokerMain.class.getName(), directory.toString()),
                        directory,
                        Map.of())
                .awaitExit()
                .assertSuccess();
    }

    /** Does not wait for readiness, because a node becomes ready only after a quorum of nodes has started. */
    public void start() {
        process = new ChildProcess(
                ChildProcess.buildJavaCommand(CLASS_ARCHIVE.getJvmOptions(), KafkaNode.class.getName()),
                directory,
                Map.of());
    }

    public void awaitReady() {
        process.awaitLog("The broker is ready");
    }

    @Override
    public List<ProcessHandle> getProcessHandles() {
        return process.getProcessHandles();
    }

    @Override
    public void close() {
        kill();
    }
}
