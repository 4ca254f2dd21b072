package dev.fanout.internal.kafka;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.concurrent.TaskTimeouts;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.GroupProtocol;

/** The settings of Kafka's clients. The user's properties override the defaults, and required settings override both. */
final class KafkaClientSettings {
    private static final String GROUP_PROTOCOL = "group.protocol";
    private static final String REQUEST_TIMEOUT = "request.timeout.ms";
    private static final String DELIVERY_TIMEOUT = "delivery.timeout.ms";
    private static final String SESSION_TIMEOUT = "session.timeout.ms";
    private static final String HEARTBEAT_INTERVAL = "heartbeat.interval.ms";
    private static final String ASSIGNMENT_STRATEGY = "partition.assignment.strategy";
    private static final long REQUEST_TIMEOUT_MILLIS = 10_000;
    private static final long ADMIN_CALL_TIMEOUT_MILLIS = 30_000;

    private final String bootstrapServers;
    private final Map<String, String> properties;

    KafkaClientSettings(String bootstrapServers, Map<String, String> properties) {
        this.bootstrapServers = bootstrapServers;
        this.properties = Map.copyOf(properties);
    }

    /** Returns false if there are only security properties, which the admin client has already validated. */
    boolean needsClientValidation() {
        return !properties.keySet().stream().allMatch(name -> name.matches("security\\.protocol|sasl\\..*|ssl\\..*"));
    }

    Properties buildAdminSettings() {
        long requestMillis =
                getMillis(REQUEST_TIMEOUT, getMillis("default.api.timeout.ms", ADMIN_CALL_TIMEOUT_MILLIS) / 2);
        return mergeSettings(
                Map.of(
                        REQUEST_TIMEOUT,
                        String.valueOf(requestMillis),
                        "default.api.timeout.ms",
                        String.valueOf(Math.max(ADMIN_CALL_TIMEOUT_MILLIS, requestMillis))),
                Map.of());
    }

    /** The default timeouts are short: unsent messages stay in the outbox, whose rows are locked during a send. */
    Properties buildProducerSettings() {
        // Kafka requires that the delivery timeout is at least the linger time plus the request timeout.
        long lingerMillis = getMillis("linger.ms", 20);
        long requestMillis = getMillis(
                REQUEST_TIMEOUT,
                Math.min(REQUEST_TIMEOUT_MILLIS, getMillis(DELIVERY_TIMEOUT, Integer.MAX_VALUE) - lingerMillis));
        Map<String, String> defaults = Map.of(
                "linger.ms",
                String.valueOf(lingerMillis),
                // On a topic that is just being created, a second batch can overtake a first that was rejected,
                // which the broker then rejects as out of order until it times out (KAFKA-15591).
                "max.in.flight.requests.per.connection",
                "1",
                "batch.size",
                "32768",
                "buffer.memory",
                "8388608",
                "compression.type",
                "lz4",
                "max.block.ms",
                String.valueOf(REQUEST_TIMEOUT_MILLIS),
                REQUEST_TIMEOUT,
                String.valueOf(requestMillis),
                DELIVERY_TIMEOUT,
                String.valueOf(Math.max(2 * REQUEST_TIMEOUT_MILLIS, lingerMillis + requestMillis)));
        return mergeSettings(defaults, Map.of("acks", "all"));
    }

    /**
     * Returns the user's group protocol. Without one, it returns {@code consumer} unless the brokers lack it or the user has
     * set a property that only the classic protocol accepts.
     */
    GroupProtocol selectGroupProtocol(boolean supportsConsumerProtocol) {
        String requested = properties.get(GROUP_PROTOCOL);
        if ("consumer".equalsIgnoreCase(requested) && !supportsConsumerProtocol) {
            throw new BadInputException(
                    "group.protocol=consumer needs Kafka 4.0 or later in the brokers and the client library, with the feature group.version enabled; remove the setting");
        }
        boolean hasClassicProperty = Stream.of(SESSION_TIMEOUT, HEARTBEAT_INTERVAL, ASSIGNMENT_STRATEGY)
                .anyMatch(properties::containsKey);
        boolean isClassic = requested == null
                ? hasClassicProperty || !supportsConsumerProtocol
                : requested.equalsIgnoreCase("classic");
        return isClassic ? GroupProtocol.CLASSIC : GroupProtocol.CONSUMER;
    }

    Properties buildGroupConsumerSettings(GroupProtocol protocol, String group, String clientId, int maxPollRecords) {
        Map<String, String> defaults = new HashMap<>(Map.of(
                GROUP_PROTOCOL,
                protocol.name().toLowerCase(Locale.ROOT),
                // A partition revocation blocks inside poll until in-flight tasks finish.
                "max.poll.interval.ms",
                String.valueOf(TaskTimeouts.MAX_DRAIN_TIME.toMillis()),
                // The consumer buffers up to this many bytes for each paused partition.
                "max.partition.fetch.bytes",
                "65536",
                // A resumed partition waits up to this long for the in-flight fetch to return.
                "fetch.max.wait.ms",
                "250",
                "metadata.max.age.ms",
                "5000"));
        if (protocol == GroupProtocol.CLASSIC) {
            defaults.put(ASSIGNMENT_STRATEGY, CooperativeStickyAssignor.class.getName());
            defaults.put(HEARTBEAT_INTERVAL, "1000");
            defaults.put(SESSION_TIMEOUT, String.valueOf(Math.max(6_000, 3 * getMillis(HEARTBEAT_INTERVAL, 1_000))));
        }
        return buildConsumerSettings(
                defaults,
                Map.of("group.id", group, "client.id", clientId, "max.poll.records", String.valueOf(maxPollRecords)));
    }

    Properties buildRangeConsumerSettings() {
        return buildConsumerSettings(
                Map.of("max.poll.records", "5000", "max.partition.fetch.bytes", "262144", "fetch.max.wait.ms", "50"),
                Map.of());
    }

    private Properties buildConsumerSettings(Map<String, String> defaults, Map<String, String> overrides) {
        Properties settings = mergeSettings(defaults, overrides);
        settings.putAll(Map.of(
                "enable.auto.commit", "false", "auto.offset.reset", "earliest", "allow.auto.create.topics", "false"));
        return settings;
    }

    private Properties mergeSettings(Map<String, String> defaults, Map<String, String> overrides) {
        Properties settings = new Properties();
        settings.putAll(Map.of("enable.metrics.push", "false", "metric.reporters", ""));
        settings.putAll(defaults);
        settings.putAll(properties);
        settings.remove("group.id");
        settings.remove("transactional.id");
        settings.putAll(overrides);
        settings.put("bootstrap.servers", bootstrapServers);
        return settings;
    }

    private long getMillis(String name, long defaultMillis) {
        String value = properties.get(name);
        if (value != null && !value.strip().matches("\\d{1,10}")) {
            throw new BadInputException(
                    "the Kafka setting " + name + " must be a number of milliseconds; found \"" + value + "\"");
        }
        return value == null ? defaultMillis : Long.parseLong(value.strip());
    }
}
