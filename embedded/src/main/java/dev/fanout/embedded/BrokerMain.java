package dev.fanout.embedded;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Properties;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.slf4j.LoggerFactory;

/** The embedded Kafka process: one KRaft node on loopback. It exits when no command is attached. */
public final class BrokerMain {
    private BrokerMain() {}

    public static void main(String[] arguments) throws Exception {
        // Kafka's threads would keep a broker that failed to start alive.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            LoggerFactory.getLogger(BrokerMain.class).error("The broker failed", failure);
            Runtime.getRuntime().halt(1);
        });
        Path dataDirectory = Path.of(arguments[0]);
        try (FileChannel livenessChannel = EmbeddedCluster.openLockFile(dataDirectory, EmbeddedKafka.LIVENESS_LOCK)) {
            if (livenessChannel.tryLock() == null) {
                return;
            }
            int port = Ports.reuseOrAllocate(dataDirectory.resolve("kafka/port"));
            Path logDirectory = dataDirectory.resolve("kafka/data");
            Properties properties = createProperties(logDirectory, port);
            properties.putAll(KafkaCredentials.buildBrokerSettings(dataDirectory));
            KafkaRaftServer server = startNode(properties, Uuid.randomUuid().toString());
            Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));
            Path tempReadyFile = Files.writeString(
                    dataDirectory.resolve("kafka/ready.new"),
                    ProcessHandle.current().pid() + " " + port);
            Files.move(tempReadyFile, EmbeddedKafka.getReadyFile(dataDirectory), StandardCopyOption.ATOMIC_MOVE);
            while (Files.exists(logDirectory)) {
                Thread.sleep(1_000);
                exitIfOrphaned(dataDirectory);
            }
            Runtime.getRuntime().halt(0);
        }
    }

    /** Stops the servers if no command is attached, as happens after a {@code kill -9} of the last command. */
    private static void exitIfOrphaned(Path dataDirectory) throws IOException, InterruptedException {
        try (FileChannel lockChannel = EmbeddedCluster.openLockFile(dataDirectory, "home")) {
            if (lockChannel.tryLock() != null && EmbeddedCluster.isUnused(dataDirectory, EmbeddedKafka.NAME)) {
                EmbeddedPostgres postgres = new EmbeddedPostgres(dataDirectory.resolve("postgres"));
                if (EmbeddedCluster.isUnused(dataDirectory, postgres.getName())) {
                    postgres.stop();
                }
                // The next process to lock the data directory must not see this broker as ready.
                Files.delete(EmbeddedKafka.getReadyFile(dataDirectory));
                System.exit(0);
            }
        }
    }

    /** Starts a node. {@code clusterId} is used only if its storage is not formatted yet. */
    static KafkaRaftServer startNode(Properties properties, String clusterId) throws Exception {
        Path logDirectory = Path.of(properties.getProperty("log.dirs", ""));
        KafkaConfig config = KafkaConfig.fromProps(properties, false);
        if (!Files.isDirectory(logDirectory)) {
            formatStorage(properties, logDirectory, clusterId);
        }
        KafkaRaftServer server = new KafkaRaftServer(config, Time.SYSTEM);
        server.startup();
        return server;
    }

    /**
     * An application's dependency management selects Kafka's version in its tests, and the signature of {@code execute}
     * differs between 3.8 and later versions.
     */
    private static void formatStorage(Properties properties, Path logDirectory, String clusterId) throws Exception {
        Path stagingDirectory = logDirectory.resolveSibling("data-partial");
        FileUtils.deleteDirectory(stagingDirectory.toFile());
        Properties stagingProperties = new Properties();
        stagingProperties.putAll(properties);
        stagingProperties.setProperty("log.dirs", stagingDirectory.toString());
        Path configFile = Files.createTempFile(
                Files.createDirectories(requireNonNull(logDirectory.getParent())), "format", ".properties");
        try (OutputStream output = Files.newOutputStream(configFile)) {
            stagingProperties.store(output, null);
        }
        Method execute = Stream.of(StorageTool.class.getMethods())
                .filter(method -> method.getName().equals("execute"))
                .findFirst()
                .orElseThrow();
        Object[] arguments = {
            new String[] {"format", "--config", configFile.toString(), "--cluster-id=" + clusterId}, System.out
        };
        execute.invoke(null, Arrays.copyOf(arguments, execute.getParameterCount()));
        Files.delete(configFile);
        Files.move(stagingDirectory, logDirectory, StandardCopyOption.ATOMIC_MOVE);
    }

    static Properties createProperties(Path logDirectory, int port) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(
                """
                node.id=1
                process.roles=broker,controller
                listeners=CLIENT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
                advertised.listeners=CLIENT://127.0.0.1:%1$d
                inter.broker.listener.name=CLIENT
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@127.0.0.1:%2$d
                auto.create.topics.enable=false
                offsets.topic.num.partitions=1
                offsets.topic.replication.factor=1
                transaction.state.log.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                share.coordinator.state.topic.replication.factor=1
                share.coordinator.state.topic.min.isr=1
                group.initial.rebalance.delay.ms=0
                group.consumer.session.timeout.ms=6000
                group.consumer.min.session.timeout.ms=6000
                group.consumer.heartbeat.interval.ms=500
                group.consumer.min.heartbeat.interval.ms=500
                group.consumer.assignment.interval.ms=0
                broker.heartbeat.interval.ms=250
                broker.session.timeout.ms=3000
                controlled.shutdown.enable=false
                log.cleaner.dedupe.buffer.size=8388608
                log.index.size.max.bytes=1048576
                num.network.threads=2
                num.io.threads=4
                """.replace("%1$d", String.valueOf(port)).replace("%2$d", String.valueOf(Ports.findFreePort()))));
        properties.setProperty("log.dirs", logDirectory.toString());
        return properties;
    }
}
