package dev.fanout.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javax.sql.DataSource;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.ResourceLoader;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Derives Fanout's connection settings from the application's own. */
final class ServersFactory {
    /** Kafka's name for each property below {@code spring.kafka} that concerns the connection. */
    private static final Map<String, String> KAFKA_NAMES = Map.ofEntries(
            Map.entry("security.protocol", "security.protocol"),
            Map.entry("ssl.protocol", "ssl.protocol"),
            Map.entry("ssl.key-password", "ssl.key.password"),
            Map.entry("ssl.key-store-location", "ssl.keystore.location"),
            Map.entry("ssl.key-store-password", "ssl.keystore.password"),
            Map.entry("ssl.key-store-type", "ssl.keystore.type"),
            Map.entry("ssl.key-store-key", "ssl.keystore.key"),
            Map.entry("ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain"),
            Map.entry("ssl.trust-store-location", "ssl.truststore.location"),
            Map.entry("ssl.trust-store-password", "ssl.truststore.password"),
            Map.entry("ssl.trust-store-type", "ssl.truststore.type"),
            Map.entry("ssl.trust-store-certificates", "ssl.truststore.certificates"));

    private ServersFactory() {}

    static Servers createServers(FanoutProperties properties, DataSource dataSource, ApplicationContext context)
            throws IOException, SQLException {
        Binder binder = Binder.get(context.getEnvironment());
        String kafka = properties.kafka() != null
                ? properties.kafka()
                : String.join(
                        ",",
                        binder.bind("spring.kafka.bootstrap-servers", Bindable.listOf(String.class))
                                .orElseGet(() -> List.of("localhost:9092")));
        Servers servers = Servers.of(kafka, properties.db() != null ? properties.db() : getJdbcUrl(dataSource));
        // An explicit address may be another cluster, which must not receive the application's credentials.
        servers = properties.kafka() != null
                ? servers
                : servers.withKafkaProperties(readSpringKafkaProperties(binder, context));
        servers =
                properties.kafkaConfig() == null ? servers : servers.withKafkaConfig(Path.of(properties.kafkaConfig()));
        servers = properties.topicPrefix() == null ? servers : servers.withTopicPrefix(properties.topicPrefix());
        return servers.withKafkaProperties(properties.kafkaProperties());
    }

    private static Map<String, String> readSpringKafkaProperties(Binder binder, ResourceLoader resources)
            throws IOException {
        if (binder.bind("spring.kafka.ssl.bundle", String.class).isBound()) {
            throw new BadInputException(
                    "Fanout cannot use spring.kafka.ssl.bundle; set fanout.kafka, and the ssl settings in fanout.kafka-properties");
        }
        Map<String, String> settings = new HashMap<>();
        for (Map.Entry<String, String> name : KAFKA_NAMES.entrySet()) {
            String value =
                    binder.bind("spring.kafka." + name.getKey(), String.class).orElse(null);
            if (value != null) {
                settings.put(
                        name.getValue(),
                        name.getKey().endsWith("location")
                                ? resources.getResource(value).getFile().getAbsolutePath()
                                : value);
            }
        }
        binder.bind("spring.kafka.properties", Bindable.mapOf(String.class, String.class))
                .ifBound(settings::putAll);
        return settings;
    }

    /**
     * Reads the pool's settings, which also reflect a service connection. The common pools and proxies unwrap to a bean
     * with these properties.
     */
    private static String getJdbcUrl(DataSource dataSource) throws SQLException {
        if (dataSource instanceof DelegatingDataSource proxy && proxy.getTargetDataSource() != null) {
            return getJdbcUrl(requireNonNull(proxy.getTargetDataSource()));
        }
        BeanWrapper pool = PropertyAccessorFactory.forBeanPropertyAccess(dataSource.unwrap(DataSource.class));
        Function<String, Optional<String>> readProperty =
                name -> Optional.ofNullable(pool.isReadableProperty(name) ? pool.getPropertyValue(name) : null)
                        .map(String::valueOf);
        StringBuilder url = new StringBuilder(readProperty
                .apply("jdbcUrl")
                .or(() -> readProperty.apply("url"))
                .filter(text -> text.startsWith("jdbc:postgresql:"))
                .orElseThrow(() -> new BadInputException(
                        "the application's DataSource has no jdbc:postgresql: URL; set fanout.db")));
        Map.of("username", "user", "password", "password")
                .forEach((property, parameter) -> readProperty
                        .apply(property)
                        .filter(value -> !value.isEmpty())
                        .ifPresent(value -> url.append(url.indexOf("?") < 0 ? '?' : '&')
                                .append(parameter)
                                .append('=')
                                .append(URLEncoder.encode(value, UTF_8))));
        return url.toString();
    }
}
