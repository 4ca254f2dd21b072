package dev.fanout.embedded;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** Starts embedded servers that last until the JVM exits. */
public final class TemporaryCluster {

    private static @Nullable EmbeddedCluster sharedCluster;

    private TemporaryCluster() {}

    /** Returns the cluster with Kafka that all tests of this JVM share. */
    public static synchronized EmbeddedCluster getSharedCluster() {
        sharedCluster = sharedCluster == null ? startCluster(true) : sharedCluster;
        return sharedCluster;
    }

    public static EmbeddedCluster startCluster(boolean withKafka) {
        try {
            Path directory = Files.createTempDirectory("fanout-test-servers");
            EmbeddedCluster cluster = EmbeddedCluster.attach(directory, withKafka);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                cluster.close();
                FileUtils.deleteQuietly(directory.toFile());
            }));
            return cluster;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
