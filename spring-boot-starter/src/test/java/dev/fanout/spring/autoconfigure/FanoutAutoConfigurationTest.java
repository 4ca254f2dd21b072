package dev.fanout.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Task;
import dev.fanout.spring.Fanout;
import dev.fanout.spring.FanoutHandler;
import dev.fanout.testkit.FanoutTestKit;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.SenderContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;

class FanoutAutoConfigurationTest {
    record Order(String accountName, int amount) {}

    static class Billing {

        @Autowired
        private JdbcTemplate jdbc;

        @Autowired
        private Fanout fanout;

        @FanoutHandler(job = "invoices", attempts = 1)
        void bill(Order order, Task task) {
            task.onCommit(connection -> {
                jdbc.update(
                        "insert into invoice values (?, ?)",
                        order.accountName(),
                        task.context().get("trace"));
                fanout.enqueue(
                        "invoices",
                        new Order(order.accountName(), order.amount() - 1),
                        EnqueueOptions.create().withDelay(Duration.ofDays(1)));
                if (order.amount() < 0) {
                    throw new IOException("negative");
                }
            });
        }

        @FanoutHandler(job = "blocking", timeout = "100ms")
        void block(int number) {
            new Semaphore(0).acquireUninterruptibly();
        }
    }

    static class InvalidBilling {
        @FanoutHandler(job = "invoices", rate = "fast")
        void bill(Order order) {}
    }

    @RegisterExtension
    final FanoutTestKit testKit = new FanoutTestKit();

    private ApplicationContextRunner createRunner(Class<?> beanType) {
        List<String> properties = new ArrayList<>();
        // Fanout must find its settings among the application's own.
        testKit.registerSpringProperties(
                (name, value) -> properties.add(name.replace("fanout.kafka-properties", "spring.kafka.properties")
                                .replace("fanout.kafka", "spring.kafka.bootstrap-servers")
                                .replace("fanout.db", "unused")
                        + "=" + value.get()));
        return new ApplicationContextRunner()
                .withPropertyValues(properties.toArray(String[]::new))
                .withBean(beanType)
                .withConfiguration(AutoConfigurations.of(
                        DataSourceAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        FanoutAutoConfiguration.class));
    }

    @Test
    void callbackJoinsTransactionWithTraceContextAndMeters() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new ObservationHandler<SenderContext<Object>>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return context instanceof SenderContext;
            }

            @Override
            public void onStart(SenderContext<Object> context) {
                context.getSetter().set(context.getCarrier(), "trace", "abc");
            }
        });
        createRunner(Billing.class)
                .withBean(ObservationRegistry.class, () -> observations)
                .withBean(SimpleMeterRegistry.class)
                .withBean(
                        ObjectMapper.class,
                        () -> new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE))
                .run(context -> {
                    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
                    jdbc.execute("create table invoice (account text, trace text)");

                    context.getBean(Fanout.class)
                            .enqueueAll("invoices", List.of(new Order("a", 1), new Order("b", -1)));
                    testKit.awaitIdle();

                    assertThat(jdbc.queryForList("select account || trace from invoice", String.class))
                            .containsExactly("aabc");
                    assertThat(testKit.getClient().listScheduledTasks("invoices", 5))
                            .map(task ->
                                    task.input().at("/payload/account_name").asText())
                            .containsExactly("a");
                    assertThat(context.getBean(MeterRegistry.class)
                                    .get("fanout.worker.threads")
                                    .gauge()
                                    .value())
                            .isEqualTo(10);
                });
    }

    @Test
    void deadWorkerIsDown() {
        createRunner(Billing.class).withPropertyValues("fanout.threads=1").run(context -> {
            HealthIndicator indicator = context.getBean(HealthIndicator.class);
            assertThat(indicator.health().getStatus()).isEqualTo(Status.UP);

            context.getBean(Fanout.class).enqueue("blocking", 1);

            Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> indicator.health().getStatus().equals(Status.DOWN));
        });
    }

    @Test
    void invalidSettingFailsStartupAndNamesStep() {
        createRunner(InvalidBilling.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("job invoices, step handle: rate:"));
    }
}
