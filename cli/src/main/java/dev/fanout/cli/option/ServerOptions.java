package dev.fanout.cli.option;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import dev.fanout.cli.output.LoggingConfigurator;
import dev.fanout.cli.output.Terminal;
import dev.fanout.embedded.EmbeddedCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Selects a command's servers: those given by --kafka and --db, or else the embedded ones. */
public final class ServerOptions {
    private static final Path DEFAULT_DATA_DIRECTORY = Path.of(".fanout");

    @Option(
            names = "--kafka",
            paramLabel = "HOST:PORT",
            order = 90,
            description = "Kafka's bootstrap list. Goes with --db.")
    private @Nullable String kafka;

    @Option(
            names = "--db",
            paramLabel = "URL",
            order = 91,
            description = "A postgres:// or jdbc:postgresql: URL. Goes with --kafka.")
    private @Nullable String database;

    @Option(
            names = "--kafka-config",
            paramLabel = "FILE",
            order = 92,
            description = "Kafka client properties: TLS, SASL, the group protocol.")
    private @Nullable Path kafkaConfig;

    @Option(
            names = "--home",
            paramLabel = "DIR",
            order = 93,
            description = "Where the embedded servers, used when neither is named, keep their data. Default: .fanout")
    private Path dataDirectory = DEFAULT_DATA_DIRECTORY;

    @Option(
            names = "--topic-prefix",
            paramLabel = "PREFIX",
            order = 94,
            description =
                    "Starts the names of topics and groups, for a shared Kafka. Default: the last one used, or fanout.")
    private @Nullable String topicPrefix;

    boolean isEmbedded() {
        if ((kafka == null) != (database == null)) {
            throw new BadInputException((kafka == null
                            ? "FANOUT_DB (--db) is set, but FANOUT_KAFKA (--kafka)"
                            : "FANOUT_KAFKA (--kafka) is set, but FANOUT_DB (--db)")
                    + " is not; name both servers, or neither to use the embedded ones");
        }
        return kafka == null;
    }

    public Path getDataDirectory() {
        return dataDirectory;
    }

    /** Returns true if an external database is configured or the embedded database exists. */
    public boolean hasDatabase() {
        return !isEmbedded() || EmbeddedCluster.exists(dataDirectory);
    }

    /** Opens a session, and creates the embedded data directory if necessary. */
    public CommandSession openSession(boolean needsKafka) {
        Servers settings =
                kafkaConfig == null ? Servers.of("", "") : Servers.of("", "").withKafkaConfig(kafkaConfig);

        if (!hasDatabase()) {
            LoggingConfigurator.logNotice(
                    "Setting up the embedded servers, with their data in " + dataDirectory.toAbsolutePath() + "…");
        }
        EmbeddedCluster embedded = isEmbedded() ? EmbeddedCluster.attach(dataDirectory, needsKafka) : null;
        Servers servers =
                embedded != null ? embedded.getServers() : Servers.of(requireNonNull(kafka), requireNonNull(database));
        return new CommandSession(
                (topicPrefix == null ? servers : servers.withTopicPrefix(topicPrefix))
                        .withKafkaProperties(settings.kafkaProperties())
                        .withKafkaProperties(servers.kafkaProperties()),
                embedded,
                embedded == null || dataDirectory.equals(DEFAULT_DATA_DIRECTORY)
                        ? ""
                        : " --home '" + dataDirectory + "'");
    }

    /** Opens a session, and throws if no database exists yet. */
    public CommandSession openExistingSession(boolean needsKafka) {
        if (!hasDatabase()) {
            throw new BadInputException(formatNoDataMessage());
        }
        return openSession(needsKafka);
    }

    /** Returns the result of {@code query}, or an empty list if no database exists yet. */
    public <T> List<T> queryOrEmpty(boolean needsKafka, Function<CommandSession, List<T>> query) {
        if (!hasDatabase()) {
            Terminal.printStderr("fanout: " + formatNoDataMessage());
            return List.of();
        }
        try (CommandSession session = openSession(needsKafka)) {
            return query.apply(session);
        }
    }

    private String formatNoDataMessage() {
        return "there is no data in " + dataDirectory.toAbsolutePath()
                + " yet; run a job first, or specify another location with --home, or --kafka and --db";
    }
}
