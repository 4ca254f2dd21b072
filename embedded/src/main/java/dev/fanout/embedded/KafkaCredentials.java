package dev.fanout.embedded;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;

/** The generated password of the embedded broker, in a client properties file that only the owner can read. */
final class KafkaCredentials {
    private static final String JAAS_CONFIG = "sasl.jaas.config";

    private KafkaCredentials() {}

    static Path getClientConfigFile(Path dataDirectory) {
        return dataDirectory.resolve("kafka/client.properties");
    }

    /** The password outlasts a restart of the broker, so that attached commands can reconnect. */
    static void createIfAbsent(Path dataDirectory) throws IOException {
        Path file = getClientConfigFile(dataDirectory);
        if (!Files.exists(file)) {
            Path stagingFile = file.resolveSibling("client.properties.new");
            PrivateFiles.writeFile(stagingFile, """
                security.protocol=SASL_PLAINTEXT
                sasl.mechanism=PLAIN
                %s=org.apache.kafka.common.security.plain.PlainLoginModule required username="fanout" password="%s";
                """.formatted(JAAS_CONFIG, PrivateFiles.generatePassword()));
            Files.move(stagingFile, file, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    /** Returns the broker settings that require the password on the client listener and on the controller's. */
    static Map<String, String> buildBrokerSettings(Path dataDirectory) {
        String login = requireNonNull(Servers.of("", "")
                .withKafkaConfig(getClientConfigFile(dataDirectory))
                .kafkaProperties()
                .get(JAAS_CONFIG));
        String loginAndUsers = login.replaceFirst("password=(\"\\w+\")", "$0 user_fanout=$1");
        return Map.of(
                "listener.security.protocol.map",
                "CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                "sasl.enabled.mechanisms",
                "PLAIN",
                "sasl.mechanism.inter.broker.protocol",
                "PLAIN",
                "sasl.mechanism.controller.protocol",
                "PLAIN",
                "listener.name.client.plain." + JAAS_CONFIG,
                loginAndUsers,
                "listener.name.controller.plain." + JAAS_CONFIG,
                loginAndUsers);
    }
}
