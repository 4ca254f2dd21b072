package dev.fanout.bench.baseline;

import dev.fanout.api.Servers;
import java.util.HashMap;
import java.util.Map;

/** Builds the settings of the plain Kafka clients that the benchmarks use. */
public final class KafkaSettings {
    private KafkaSettings() {}

    /** Returns a mutable copy of {@code settings}, with the address and the credentials of {@code servers}. */
    public static Map<String, Object> addConnection(Servers servers, Map<String, Object> settings) {
        Map<String, Object> merged = new HashMap<>(settings);
        merged.putAll(servers.kafkaProperties());
        merged.put("bootstrap.servers", servers.kafka());
        return merged;
    }
}
