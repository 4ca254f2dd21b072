package dev.fanout.console.metrics;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.topic.TopicAdmin;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;

/**
 * Checks that PostgreSQL accepts writes and Kafka responds. The result is served without authentication, so it omits
 * addresses.
 */
public final class ServerHealthCheck {
    private static final long CACHE_TTL_NANOS = Duration.ofSeconds(1).toNanos();

    /** Each probe throws if its server is unreachable, and returns any other problem. */
    private final Map<String, Supplier<Optional<String>>> probes;

    private final Map<String, String> problemsByServer = new ConcurrentSkipListMap<>();
    private final Map<String, CompletableFuture<Optional<String>>> pendingProbes = new HashMap<>();
    private long probedAtNanos = System.nanoTime() - CACHE_TTL_NANOS;

    public ServerHealthCheck(ReportService reportService, TopicAdmin topicAdmin, MeterRegistry registry, String role) {
        probes = Map.of(
                "postgres",
                () -> reportService.isDatabaseReadOnly() ? Optional.of("is read-only") : Optional.empty(),
                "kafka",
                () -> {
                    topicAdmin.ping();
                    return Optional.empty();
                });
        probes.keySet()
                .forEach(server -> Gauge.builder("fanout.server.up", () -> problemsByServer.containsKey(server) ? 0 : 1)
                        .description("Whether this process can use the server")
                        .tags("server", server, "role", role)
                        .register(registry));
    }

    public synchronized List<String> listErrors() {
        if (System.nanoTime() - probedAtNanos >= CACHE_TTL_NANOS) {
            probes.forEach((server, probe) -> awaitProbe(server, probe)
                    .ifPresentOrElse(
                            problem -> problemsByServer.put(server, problem), () -> problemsByServer.remove(server)));
            probedAtNanos = System.nanoTime();
        }
        return problemsByServer.entrySet().stream()
                .map(problem -> problem.getKey() + " " + problem.getValue())
                .toList();
    }

    /**
     * The clients wait long for a slow server, and a health check must respond sooner. A late probe is awaited again by
     * the next check.
     */
    private Optional<String> awaitProbe(String server, Supplier<Optional<String>> probe) {
        return pendingProbes
                .compute(
                        server,
                        (unused, pending) -> pending == null || pending.isDone()
                                ? CompletableFuture.supplyAsync(
                                        () -> runProbe(probe), body -> Threads.start("health-probe", body))
                                : pending)
                .copy()
                .completeOnTimeout(Optional.of("has not responded within 5 s"), 5, TimeUnit.SECONDS)
                .join();
    }

    private static Optional<String> runProbe(Supplier<Optional<String>> probe) {
        try {
            return probe.get();
        } catch (UnreachableException | KafkaException e) {
            return Optional.of("cannot be reached");
        }
    }
}
