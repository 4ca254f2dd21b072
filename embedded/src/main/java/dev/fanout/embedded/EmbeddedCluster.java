package dev.fanout.embedded;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Threads;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * The data directory of the embedded servers, and a command's attachment to those servers.
 *
 * <p>Each attached command holds a shared file lock for each server that it uses. The operating system releases these
 * locks even after {@code kill -9}, so a server is unused exactly when its exclusive lock can be acquired. One
 * additional lock serializes starting, attaching and stopping. File locks are per process, so a JVM attaches to a data
 * directory only once.
 */
public final class EmbeddedCluster implements AutoCloseable {
    /** The system property that sets the log level of libraries in the broker's JVM. */
    public static final String LIBRARY_LOG_LEVEL_PROPERTY = "fanout.log.libraries";

    private final Path dataDirectory;
    private final EmbeddedPostgres postgres;
    private final Map<EmbeddedServer, FileChannel> attachments = new LinkedHashMap<>();
    private final Map<String, Integer> ports = new ConcurrentHashMap<>();

    private EmbeddedCluster(Path dataDirectory) {
        this.dataDirectory = dataDirectory;
        this.postgres = new EmbeddedPostgres(dataDirectory.resolve("postgres"));
    }

    public static boolean exists(Path dataDirectory) {
        return new EmbeddedPostgres(dataDirectory.resolve("postgres")).hasData();
    }

    /** Creates {@code dataDirectory} if necessary, starts any stopped server, and keeps the servers running until closed. */
    public static EmbeddedCluster attach(Path dataDirectory, boolean withKafka) {
        if (EmbeddedCluster.class.getClassLoader().getResource("kafka/server/KafkaRaftServer.class") == null) {
            throw new BadInputException("this build has no embedded servers; set FANOUT_KAFKA and FANOUT_DB");
        }
        EmbeddedCluster cluster = new EmbeddedCluster(createDataDirectory(dataDirectory));
        try {
            cluster.startServers(
                    withKafka
                            ? List.of(new EmbeddedKafka(cluster.dataDirectory), cluster.postgres)
                            : List.of(cluster.postgres));
            return cluster;
        } catch (IOException | CompletionException e) {
            cluster.close();
            Throwable cause = e instanceof CompletionException ? requireNonNull(e.getCause()) : e;
            throw new UnreachableException(
                    "the embedded servers in " + dataDirectory + " did not start: " + cause.getMessage(), e);
        }
    }

    private static Path createDataDirectory(Path dataDirectory) {
        try {
            if (!Files.isDirectory(dataDirectory)) {
                PrivateFiles.createDirectory(dataDirectory);
                Files.writeString(dataDirectory.resolve(".gitignore"), "*\n");
            }
            return dataDirectory.toRealPath();
        } catch (IOException e) {
            throw new BadInputException(
                    "cannot create the data directory " + dataDirectory + " ("
                            + e.getClass().getSimpleName() + "); choose another with --home",
                    e);
        }
    }

    private void startServers(List<EmbeddedServer> servers) throws IOException {
        try (FileChannel lockChannel = openLockFile(dataDirectory, "home");
                FileLock exclusiveLock = lockChannel.lock()) {
            for (EmbeddedServer server : servers) {
                FileChannel usageChannel = openLockFile(dataDirectory, server.getName());
                attachments.put(server, usageChannel);
                usageChannel.lock(0, Long.MAX_VALUE, true);
            }
            runInParallel(servers, server -> ports.put(server.getName(), server.ensureStarted()));
        }
    }

    /** Kafka's address is a placeholder unless the cluster was attached with Kafka. */
    public Servers getServers() {
        Servers servers = Servers.of(
                "127.0.0.1:" + ports.getOrDefault(EmbeddedKafka.NAME, 0),
                "postgres://postgres:" + postgres.readPassword() + "@127.0.0.1:" + ports.get(postgres.getName())
                        + "/postgres?sslmode=disable");
        return ports.containsKey(EmbeddedKafka.NAME)
                ? servers.withKafkaConfig(KafkaCredentials.getClientConfigFile(dataDirectory))
                : servers;
    }

    /** Returns the variables with which another process connects. The cluster must have been attached with Kafka. */
    public Map<String, String> getEnvironment() {
        return new TreeMap<>(Map.of(
                "FANOUT_KAFKA",
                getServers().kafka(),
                "FANOUT_KAFKA_CONFIG",
                KafkaCredentials.getClientConfigFile(dataDirectory).toString(),
                "FANOUT_DB",
                "jdbc:postgresql://127.0.0.1:" + ports.get(postgres.getName()) + "/postgres?user=postgres&password="
                        + postgres.readPassword() + "&sslmode=disable"));
    }

    /** Detaches, and stops each server that no other process is attached to. */
    @Override
    public synchronized void close() {
        if (attachments.isEmpty()) {
            return;
        }
        boolean wasInterrupted = Thread.interrupted();
        try (FileChannel lockChannel = openLockFile(dataDirectory, "home");
                FileLock exclusiveLock = lockChannel.lock()) {
            List<EmbeddedServer> unusedServers = new ArrayList<>();
            for (Map.Entry<EmbeddedServer, FileChannel> attachment : attachments.entrySet()) {
                attachment.getValue().close();
                if (isUnused(dataDirectory, attachment.getKey().getName())) {
                    unusedServers.add(attachment.getKey());
                }
            }
            runInParallel(unusedServers, EmbeddedServer::stop);
        } catch (IOException | CompletionException e) {
            LoggerFactory.getLogger(EmbeddedCluster.class)
                    .warn("The embedded servers in {} did not stop: {}", dataDirectory, e.getMessage());
        } finally {
            attachments.clear();
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static boolean isUnused(Path dataDirectory, String server) throws IOException {
        try (FileChannel usageChannel = openLockFile(dataDirectory, server)) {
            return usageChannel.tryLock() != null;
        }
    }

    static FileChannel openLockFile(Path dataDirectory, String lockName) throws IOException {
        return FileChannel.open(
                dataDirectory.resolve(lockName + ".lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE);
    }

    private interface ServerAction {
        void apply(EmbeddedServer server) throws IOException, InterruptedException;
    }

    private static void runInParallel(List<EmbeddedServer> servers, ServerAction action) {
        CompletableFuture.allOf(servers.stream()
                        .map(server -> CompletableFuture.runAsync(
                                () -> {
                                    try {
                                        action.apply(server);
                                    } catch (IOException | InterruptedException e) {
                                        throw new CompletionException(e);
                                    }
                                },
                                body -> Threads.start(server.getName(), body)))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }
}
