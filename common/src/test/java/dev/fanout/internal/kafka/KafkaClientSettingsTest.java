package dev.fanout.internal.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.time.Duration;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.GroupProtocol;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaClientSettingsTest {
    private static KafkaClientSettings parseSettings(String properties) {
        return new KafkaClientSettings(
                "127.0.0.1:1",
                Stream.ofNullable(properties)
                        .flatMap(text -> Stream.of(text.split(" ")))
                        .map(property -> property.split("=", 2))
                        .collect(Collectors.toMap(property -> property[0], property -> property[1])));
    }

    @ParameterizedTest
    @CsvSource({
        ",true,CONSUMER",
        ",false,CLASSIC",
        "session.timeout.ms=45000,true,CLASSIC",
        "group.protocol=classic,true,CLASSIC",
        "request.timeout.ms=60000,true,CONSUMER"
    })
    void protocolFollowsBrokersAndProperties(
            String properties, boolean supportsConsumerProtocol, GroupProtocol expected) {
        assertThat(parseSettings(properties).selectGroupProtocol(supportsConsumerProtocol))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "session.timeout.ms=45000",
                "heartbeat.interval.ms=10000",
                "request.timeout.ms=60000",
                "delivery.timeout.ms=2000",
                "linger.ms=9000",
                "default.api.timeout.ms=1000"
            })
    void everyClientAcceptsDefaultsBesideUserTimeout(String properties) {
        KafkaClientSettings settings = parseSettings(properties);
        Properties consumerSettings =
                settings.buildGroupConsumerSettings(settings.selectGroupProtocol(true), "group", "client", 1);

        assertThatCode(() -> {
                    Admin.create(settings.buildAdminSettings()).close(Duration.ZERO);
                    new KafkaProducer<>(
                                    settings.buildProducerSettings(),
                                    new ByteArraySerializer(),
                                    new ByteArraySerializer())
                            .close(Duration.ZERO);
                    new KafkaConsumer<>(consumerSettings, new ByteArrayDeserializer(), new ByteArrayDeserializer())
                            .close();
                })
                .doesNotThrowAnyException();
    }
}
