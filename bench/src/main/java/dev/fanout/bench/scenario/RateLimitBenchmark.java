package dev.fanout.bench.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.FanoutCluster;
import dev.fanout.bench.workload.Workload;
import dev.fanout.internal.concurrent.Threads;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;

/** Measures the cluster's utilization of a {@code rate} or {@code concurrency} limit, at the HTTP server. */
final class RateLimitBenchmark implements BenchmarkScenario {
    private static final int DURATION_SECONDS = 10;

    /** A run's last requests rarely use all permits, which adds up to one response time regardless of run length. */
    private static final int MIN_REQUESTS_PER_PERMIT = 50;

    private record RequestInterval(long startNanos, long endNanos) {}

    @Override
    public void measure(BenchmarkEnvironment environment, Report report) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        Queue<RequestInterval> requests = new ConcurrentLinkedQueue<>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
        server.setExecutor(Executors.newCachedThreadPool(body -> Threads.create("http-server", body)));
        server.createContext("/", exchange -> {
            long startNanos = System.nanoTime();
            String[] path = exchange.getRequestURI().getPath().split("/", -1);
            Threads.sleep(Duration.ofMillis(Long.parseLong(path[1])));
            requests.add(new RequestInterval(startNanos, System.nanoTime()));
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(("{\"id\":" + path[2] + "}").getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        String stepTemplate = "get: http://127.0.0.1:" + server.getAddress().getPort() + "/%d/${n}";
        try (FanoutCluster cluster = new FanoutCluster(environment, Workload.DEFAULT_WORKER_COUNT, "")) {
            cluster.awaitRun(cluster.getClient()
                    .start(cluster.writeJobFile(
                            "limited", 20_000, stepTemplate.formatted(0), "http: {rate: 5000/s, concurrency: 20}")));
            for (int rate : List.of(5, 100, 500)) {
                requests.clear();
                cluster.awaitRun(cluster.getClient()
                        .start(cluster.writeJobFile(
                                "limited",
                                DURATION_SECONDS * rate,
                                stepTemplate.formatted(20),
                                "http: {rate: " + rate + "/s}")));
                LongSummaryStatistics startTimes =
                        requests.stream().mapToLong(RequestInterval::startNanos).summaryStatistics();
                double requestsPerSecond =
                        1e9 * (requests.size() - 1) / (double) (startTimes.getMax() - startTimes.getMin());
                List<RequestInterval> oneSecondWindows = requests.stream()
                        .map(request -> new RequestInterval(request.startNanos(), request.startNanos() + 1_000_000_000))
                        .toList();
                report.addMeasurement(
                        "rate: " + rate + "/s",
                        "%.1f%% used; at most %d in any second"
                                .formatted(100 * requestsPerSecond / rate, computeMaxOverlap(oneSecondWindows)));
            }
            for (List<Integer> limit : List.of(List.of(1, 200), List.of(5, 100), List.of(20, 500), List.of(5, 25))) {
                int permits = limit.get(0);
                int responseMillis = limit.get(1);
                requests.clear();
                cluster.awaitRun(cluster.getClient()
                        .start(cluster.writeJobFile(
                                "limited",
                                permits * Math.max(MIN_REQUESTS_PER_PERMIT, DURATION_SECONDS * 1000 / responseMillis),
                                stepTemplate.formatted(responseMillis),
                                "http: {concurrency: " + permits + "}")));
                long elapsedNanos = requests.stream()
                                .mapToLong(RequestInterval::endNanos)
                                .max()
                                .orElseThrow()
                        - requests.stream()
                                .mapToLong(RequestInterval::startNanos)
                                .min()
                                .orElseThrow();
                double busyNanos = requests.stream()
                        .mapToDouble(request -> (double) (request.endNanos() - request.startNanos()))
                        .sum();
                report.addMeasurement(
                        "concurrency: %d, pages of %d ms".formatted(permits, responseMillis),
                        "%.1f%% used; at most %d at once"
                                .formatted(
                                        100 * busyNanos / (double) (elapsedNanos * permits),
                                        computeMaxOverlap(requests)));
            }
        } finally {
            server.stop(0);
        }
    }

    private static long computeMaxOverlap(Collection<RequestInterval> requests) {
        return requests.stream()
                .mapToLong(request -> requests.stream()
                        .filter(other ->
                                other.startNanos() <= request.startNanos() && request.startNanos() < other.endNanos())
                        .count())
                .max()
                .orElseThrow();
    }
}
