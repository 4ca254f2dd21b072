package dev.fanout.spring.autoconfigure;

import dev.fanout.api.Servers;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.producer.internal.metrics.JobMetrics;
import dev.fanout.producer.internal.runtime.ProducerRuntime;
import dev.fanout.worker.Worker;
import dev.fanout.worker.internal.metrics.WorkerMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;

/** Registers Fanout's meters in the application's registry, if it has one. This bean exists only with Micrometer. */
final class FanoutMeters {
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(15);

    private final Servers servers;
    private final ObjectProvider<MeterRegistry> registries;

    FanoutMeters(Servers servers, ObjectProvider<MeterRegistry> registries) {
        this.servers = servers;
        this.registries = registries;
    }

    void bindWorker(Worker worker) {
        registries.ifUnique(registry -> WorkerMetrics.registerMeters(worker, registry));
    }

    /** Measures every job periodically, and returns the action that stops it. */
    Runnable bindJobs() {
        MeterRegistry registry = registries.getIfUnique();
        if (registry == null) {
            return () -> {};
        }
        ProducerRuntime runtime = ProducerRuntime.open(servers);
        JobMetrics metrics = new JobMetrics(runtime.createReportService(), runtime.createLagCalculator(), registry);
        PollingLoop loop = PollingLoop.withFixedDelay(REFRESH_INTERVAL, "metrics", () -> metrics.refreshGauges(true))
                .start();
        return () -> {
            loop.close();
            runtime.close();
        };
    }
}
