package dev.fanout.spring.autoconfigure;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fanout.api.PayloadCodec;
import dev.fanout.api.Servers;
import dev.fanout.producer.Client;
import dev.fanout.spring.Fanout;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** Runs Fanout inside the application, on its own threads and connections. */
@AutoConfiguration
@EnableConfigurationProperties(FanoutProperties.class)
public class FanoutAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    Servers fanoutServers(FanoutProperties properties, DataSource dataSource, ApplicationContext context)
            throws IOException, SQLException {
        return ServersFactory.createServers(properties, dataSource, context);
    }

    @Bean
    @ConditionalOnMissingBean
    PayloadCodec fanoutPayloadCodec(ApplicationContext context) {
        boolean hasJackson3 = ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", context.getClassLoader());
        return (hasJackson3 ? Jackson3PayloadCodec.findCodec(context) : Optional.<PayloadCodec>empty())
                .or(() -> Optional.ofNullable(
                                context.getBeanProvider(ObjectMapper.class).getIfUnique())
                        .map(PayloadCodec::of))
                .orElseGet(PayloadCodec::getDefault);
    }

    @Bean
    @ConditionalOnMissingBean
    Client fanoutClient(Servers servers, PayloadCodec codec) {
        return Client.connect(servers, codec);
    }

    @Bean
    @ConditionalOnMissingBean
    Fanout fanout(Client client, DataSource dataSource, ObjectProvider<ObservationRegistry> observations) {
        return new Fanout(client, dataSource, observations.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    @Bean
    @Lazy(false)
    FanoutLifecycle fanoutLifecycle(
            FanoutProperties properties, Servers servers, Client client, ConfigurableApplicationContext context) {
        return new FanoutLifecycle(properties, servers, client, context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static class Metrics {
        @Bean
        FanoutMeters fanoutMeters(Servers servers, ObjectProvider<MeterRegistry> registries) {
            return new FanoutMeters(servers, registries);
        }
    }

    @ConditionalOnMissingClass("org.springframework.boot.health.contributor.HealthIndicator")
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    static class Boot3Health {
        @Bean
        org.springframework.boot.actuate.health.HealthIndicator fanoutHealthIndicator(FanoutLifecycle lifecycle) {
            return () -> lifecycle
                    .findFailureReason()
                    .map(reason -> org.springframework.boot.actuate.health.Health.down()
                            .withDetail("worker", reason))
                    .orElseGet(org.springframework.boot.actuate.health.Health::up)
                    .build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static class Boot4Health {
        @Bean
        org.springframework.boot.health.contributor.HealthIndicator fanoutHealthIndicator(FanoutLifecycle lifecycle) {
            return () -> lifecycle
                    .findFailureReason()
                    .map(reason -> org.springframework.boot.health.contributor.Health.down()
                            .withDetail("worker", reason))
                    .orElseGet(org.springframework.boot.health.contributor.Health::up)
                    .build();
        }
    }
}
