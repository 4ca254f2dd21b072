package dev.fanout.cli.option;

import dev.fanout.api.Servers;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.embedded.EmbeddedCluster;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.runtime.ProducerRuntime;
import dev.fanout.store.sink.UserSqlExecutor;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A command's connections. They are opened lazily, and closed in order. */
public final class CommandSession implements AutoCloseable {
    private final Servers servers;
    private final @Nullable EmbeddedCluster embeddedCluster;
    private final String connectionFlags;
    private @Nullable ProducerRuntime runtime;

    /** {@code connectionFlags} are the command-line options that connect a later command to the same servers. */
    public CommandSession(Servers servers, @Nullable EmbeddedCluster embeddedCluster, String connectionFlags) {
        this.connectionFlags = connectionFlags;
        this.servers = servers;
        this.embeddedCluster = embeddedCluster;
        if (embeddedCluster != null) {
            ShutdownSignal.addCleanupAction(embeddedCluster::close);
        }
    }

    public Servers getServers() {
        return servers;
    }

    /** Formats {@code command} with the launcher name and connection flags, so that it can be pasted into a shell. */
    public String formatCommandHint(String command) {
        return System.getProperty("fanout.command", "fanout") + " " + command + connectionFlags;
    }

    public boolean isEmbedded() {
        return embeddedCluster != null;
    }

    public Optional<EmbeddedCluster> findEmbeddedCluster() {
        return Optional.ofNullable(embeddedCluster);
    }

    public ProducerRuntime getRuntime() {
        if (runtime == null) {
            runtime = ProducerRuntime.open(servers);
        }
        return runtime;
    }

    public AdminService createAdminService() {
        return getRuntime().createAdminService(Terminal::printStderr);
    }

    public ReportService createReportService() {
        return getRuntime().createReportService();
    }

    public UserSqlExecutor createSqlExecutor() {
        return new UserSqlExecutor(getRuntime().getDatabase());
    }

    /** Throws, before any change, unless both servers respond. Connects in parallel: each client takes 0.5s to load. */
    public void requireKafkaAndDatabase() {
        // SLF4J prints a warning if a thread logs while another thread is initializing it.
        LoggerFactory.getILoggerFactory();
        KafkaClientFactory kafka = KafkaClientFactory.of(servers);
        CompletableFuture<Void> kafkaPing =
                CompletableFuture.runAsync(kafka::requireReachable, body -> Threads.start("ping", body));
        getRuntime();
        kafka.validateProducerSettings();
        try {
            kafkaPing.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(runtime).ifPresent(ProducerRuntime::close);
        Optional.ofNullable(embeddedCluster).ifPresent(EmbeddedCluster::close);
    }
}
