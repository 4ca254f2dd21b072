package dev.fanout.worker.internal.metrics;

import dev.fanout.worker.Worker;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;

/** A worker's own metrics. */
public final class WorkerMetrics {
    private WorkerMetrics() {}

    public static void registerMeters(Worker worker, MeterRegistry registry) {
        BiConsumer<Gauge.Builder<?>, String> registerGauge = (builder, description) ->
                builder.description(description).tag("worker", worker.name()).register(registry);
        registerGauge.accept(
                Gauge.builder("fanout.worker.threads", () -> worker.status().threads()), "The size of the pool");
        registerGauge.accept(
                Gauge.builder("fanout.worker.running", () -> worker.status().running()), "Tasks on the pool's threads");
        registerGauge.accept(
                Gauge.builder("fanout.worker.held", () -> worker.status().held()), "Buffered task messages");
        registerGauge.accept(
                Gauge.builder("fanout.worker.buffer", () -> worker.status().buffer()),
                "Maximum buffered task messages per job");
        Map<String, ToLongFunction<Worker.Status>> outcomes = Map.of(
                "succeeded", Worker.Status::succeeded, "retried", Worker.Status::retried, "dead", Worker.Status::dead);
        outcomes.forEach((outcome, count) -> FunctionCounter.builder(
                        "fanout.worker.attempts", worker, it -> (double) count.applyAsLong(it.status()))
                .description("Attempts, by how they ended")
                .tags("worker", worker.name(), "outcome", outcome)
                .register(registry));
        FunctionCounter.builder("fanout.worker.handed.over", worker, it ->
                        (double) it.status().handedOver())
                .description("Tasks that load balancing reassigned to other workers")
                .tag("worker", worker.name())
                .register(registry);
        FunctionCounter.builder("fanout.worker.stray.messages", worker, it ->
                        (double) it.status().strayMessages())
                .description("Messages that were not task messages of this installation")
                .tag("worker", worker.name())
                .register(registry);
    }
}
