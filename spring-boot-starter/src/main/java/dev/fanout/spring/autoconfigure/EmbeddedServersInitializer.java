package dev.fanout.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.embedded.EmbeddedCluster;
import java.nio.file.Path;
import java.util.Map;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/**
 * If {@code fanout.embedded} is true, starts Kafka and PostgreSQL, and points the application's {@code DataSource} and
 * Fanout at them.
 */
public final class EmbeddedServersInitializer implements ApplicationContextInitializer<ConfigurableApplicationContext> {
    private static final String BEAN_NAME = "fanoutEmbeddedServers";

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        FanoutProperties properties =
                Binder.get(context.getEnvironment()).bindOrCreate("fanout", FanoutProperties.class);
        if (!properties.embedded() || context.getParent() != null) {
            return;
        }
        if (!ClassUtils.isPresent("dev.fanout.embedded.EmbeddedCluster", context.getClassLoader())) {
            throw new BadInputException("fanout.embedded=true needs the dependency dev.fanout:fanout-embedded");
        }
        EmbeddedCluster cluster = EmbeddedCluster.attach(Path.of(properties.home()), true);
        // Beans are destroyed in reverse order of registration, so the servers stop last.
        ((DefaultSingletonBeanRegistry) context.getBeanFactory()).registerDisposableBean(BEAN_NAME, cluster::close);
        Map<String, String> variables = cluster.getEnvironment();
        String url = requireNonNull(variables.get("FANOUT_DB"));
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        BEAN_NAME,
                        Map.of(
                                "spring.datasource.url",
                                url,
                                "fanout.db",
                                url,
                                "fanout.kafka",
                                cluster.getServers().kafka(),
                                "fanout.kafka-config",
                                requireNonNull(variables.get("FANOUT_KAFKA_CONFIG")))));
    }
}
