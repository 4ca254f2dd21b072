package dev.fanout.internal.kafka;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FinalizedVersionRange;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.GroupProtocol;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Creates Kafka clients. Their failures are translated to messages that name the cause. */
public final class KafkaClientFactory {

    private final String bootstrapServers;
    private final KafkaClientSettings settings;

    public static KafkaClientFactory of(Servers servers) {
        return new KafkaClientFactory(servers.kafka(), servers.kafkaProperties());
    }

    private KafkaClientFactory(String bootstrapServers, Map<String, String> properties) {
        for (String server : bootstrapServers.split(",", -1)) {
            if (!server.strip().matches(".+:\\d{1,5}")) {
                throw new BadInputException("Kafka's address is host:port, or several with commas between; found \""
                        + bootstrapServers + "\"");
            }
        }
        this.bootstrapServers = bootstrapServers;
        this.settings = new KafkaClientSettings(bootstrapServers, properties);
    }

    public Admin createAdmin() {
        return createClient(() -> Admin.create(settings.buildAdminSettings()));
    }

    public KafkaProducer<byte[], byte[]> createProducer() {
        return createProducer(settings.buildProducerSettings());
    }

    public KafkaProducer<byte[], byte[]> createTransactionalProducer(String transactionalId) {
        Properties producerSettings = settings.buildProducerSettings();
        producerSettings.putAll(Map.of("transactional.id", transactionalId, "enable.idempotence", "true"));
        return createProducer(producerSettings);
    }

    private KafkaProducer<byte[], byte[]> createProducer(Properties producerSettings) {
        return createClient(
                () -> new KafkaProducer<>(producerSettings, new ByteArraySerializer(), new ByteArraySerializer()));
    }

    /** Creates a member of the consumer group {@code group}. */
    public KafkaConsumer<byte[], byte[]> createConsumer(
            GroupProtocol protocol, String group, String clientId, int maxPollRecords) {
        return createConsumer(settings.buildGroupConsumerSettings(protocol, group, clientId, maxPollRecords));
    }

    /** Creates a consumer without a group, for reading an offset range. */
    public KafkaConsumer<byte[], byte[]> createRangeConsumer() {
        return createConsumer(settings.buildRangeConsumerSettings());
    }

    private KafkaConsumer<byte[], byte[]> createConsumer(Properties consumerSettings) {
        return createClient(
                () -> new KafkaConsumer<>(consumerSettings, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
    }

    /** Leaves the consumer's group, and waits at most three seconds for the broker. */
    @SuppressWarnings("deprecation") // Spring Boot 3 manages kafka-clients 3, which lacks CloseOptions.
    public static void closeConsumer(Consumer<?, ?> consumer) {
        consumer.close(Duration.ofSeconds(3));
    }

    /** Throws a {@link BadInputException} if the user's properties are invalid for a producer. */
    public void validateProducerSettings() {
        if (settings.needsClientValidation()) {
            createProducer().close(Duration.ZERO);
        }
    }

    /**
     * Selects the group protocol for these brokers, and throws a {@link BadInputException} if a consumer could never
     * use it.
     */
    public GroupProtocol negotiateGroupProtocol() {
        FinalizedVersionRange groupVersion;
        boolean isClientSupported;
        try (KafkaAdminClient adminClient = new KafkaAdminClient(this)) {
            // In kafka-clients 3, which an application's dependency management can select, the consumer protocol is a
            // preview.
            isClientSupported = !adminClient.getClientVersion().startsWith("3.");
            groupVersion = adminClient
                    .execute(
                            "describe the cluster",
                            admin -> admin.describeFeatures().featureMetadata())
                    .finalizedFeatures()
                    .get("group.version");
        }
        GroupProtocol protocol = settings.selectGroupProtocol(
                isClientSupported && groupVersion != null && groupVersion.maxVersionLevel() >= 1);
        if (settings.needsClientValidation()) {
            createConsumer(protocol, "validation", "validation", 1).close();
        }
        return protocol;
    }

    private <C> C createClient(Supplier<C> clientSupplier) {
        try {
            return clientSupplier.get();
        } catch (KafkaException e) {
            Throwable cause = findRootCause(e);
            if (cause instanceof ConfigException
                    && String.valueOf(cause.getMessage()).contains("No resolvable bootstrap")) {
                throw new UnreachableException("Kafka at " + bootstrapServers + " cannot be reached: unknown host", e);
            }
            throw new BadInputException("Kafka's client settings are invalid: " + cause.getMessage(), e);
        }
    }

    /** Throws an exception with a one-line cause unless Kafka responds. */
    public void requireReachable() {
        try (KafkaAdminClient adminClient = new KafkaAdminClient(this)) {
            adminClient.ping();
        }
    }

    /**
     * Waits for a client's call. Failures to reach Kafka become {@link UnreachableException}s; the rest are unwrapped.
     */
    public <T> T await(Future<T> future) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UnreachableException("interrupted while waiting for Kafka", e);
        } catch (ExecutionException e) {
            Throwable cause = e.getCause();
            if (cause instanceof TimeoutException) {
                throw newNoResponseException(cause);
            }
            if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
                throw new UnreachableException(
                        "Kafka at " + bootstrapServers + " rejected the client: " + cause.getMessage(), cause);
            }
            throw cause instanceof KafkaException failure ? failure : new KafkaException(cause);
        }
    }

    public static Throwable findRootCause(Throwable failure) {
        return failure.getCause() == null ? failure : findRootCause(failure.getCause());
    }

    UnreachableException newNoResponseException(@Nullable Throwable cause) {
        return new UnreachableException(
                "Kafka at " + bootstrapServers
                        + " cannot be reached: no response. Is it running, and does it need TLS or SASL settings?",
                cause);
    }
}
