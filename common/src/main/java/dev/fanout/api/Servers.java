package dev.fanout.api;

import dev.fanout.internal.text.FileErrorMessages;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** The connection settings for Kafka and PostgreSQL. Immutable. */
public final class Servers {
    private final String kafka;
    private final String database;
    private final Map<String, String> kafkaProperties;

    private final @Nullable String topicPrefix;

    private Servers(String kafka, String database, Map<String, String> kafkaProperties, @Nullable String topicPrefix) {
        this.topicPrefix = topicPrefix;
        this.kafka = kafka;
        this.database = database;
        this.kafkaProperties = Map.copyOf(kafkaProperties);
    }

    /**
     * Creates connection settings from explicit addresses.
     *
     * @param kafka the bootstrap list, such as {@code localhost:9092}
     * @param database a {@code jdbc:postgresql:} or {@code postgres://} URL, with the user and password
     */
    public static Servers of(String kafka, String database) {
        return new Servers(kafka, database, Map.of(), null);
    }

    /**
     * Reads the settings from {@code FANOUT_KAFKA}, {@code FANOUT_DB} and, if set, {@code FANOUT_KAFKA_CONFIG} and
     * {@code FANOUT_TOPIC_PREFIX}.
     */
    public static Servers fromEnvironment() {
        String kafka = System.getenv("FANOUT_KAFKA");
        String database = System.getenv("FANOUT_DB");
        String config = System.getenv("FANOUT_KAFKA_CONFIG");
        if (kafka == null || database == null) {
            throw new BadInputException("set both FANOUT_KAFKA and FANOUT_DB");
        }
        String prefix = System.getenv("FANOUT_TOPIC_PREFIX");
        Servers servers = prefix == null || prefix.isBlank()
                ? of(kafka, database)
                : of(kafka, database).withTopicPrefix(prefix);
        return config == null || config.isEmpty() ? servers : servers.withKafkaConfig(Path.of(config));
    }

    /**
     * Returns a copy whose topics and consumer groups start with {@code prefix}, which separates installations that
     * share a Kafka cluster. The database records the prefix, and its default is {@code fanout.}.
     */
    public Servers withTopicPrefix(String prefix) {
        if (!prefix.matches("[\\w.-]{1,100}")) {
            throw new BadInputException(
                    "the topic prefix must be 1 to 100 letters, digits or any of . _ -; found \"" + prefix + "\"");
        }
        return new Servers(kafka, database, kafkaProperties, prefix);
    }

    /** Returns the topic prefix, or empty for the one that the database has recorded. */
    public Optional<String> topicPrefix() {
        return Optional.ofNullable(topicPrefix);
    }

    /** Returns a copy with further settings for Kafka's clients, such as those for TLS, SASL or the group protocol. */
    public Servers withKafkaProperties(Map<String, String> properties) {
        Map<String, String> merged = new HashMap<>(kafkaProperties);
        merged.putAll(properties);
        return new Servers(kafka, database, merged, topicPrefix);
    }

    /** Returns a copy with the settings in a Kafka client properties file. */
    public Servers withKafkaConfig(Path file) {
        Properties properties = new Properties();
        try (InputStream content = Files.newInputStream(file)) {
            properties.load(BOMInputStream.builder().setInputStream(content).get());
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(file, e), e);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(file + ": " + e.getMessage() + " Write a backslash as \\\\", e);
        }
        return withKafkaProperties(properties.stringPropertyNames().stream()
                .collect(Collectors.toMap(
                        name -> name, name -> properties.getProperty(name, "").strip())));
    }

    /** Returns Kafka's bootstrap list. */
    public String kafka() {
        return kafka;
    }

    /** Returns the database's URL, password included. */
    public String database() {
        return database;
    }

    /** Returns the settings for Kafka's clients. */
    public Map<String, String> kafkaProperties() {
        return kafkaProperties;
    }
}
