package probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.api.Handler;
import dev.fanout.api.RunSummary;
import dev.fanout.api.Servers;
import dev.fanout.api.Task;
import dev.fanout.producer.Client;
import dev.fanout.producer.Scheduler;
import dev.fanout.worker.Worker;
import host.HostApplication;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Runs and replays a job with every kind of step inside {@link HostApplication}, and then prints its configuration. */
public final class FanoutProbe implements Handler {
    private static final String JOB = """
                name: %s
                http: {concurrency: 2}
                steps:
                  - {each: n, list: []}
                  - {each: item, get: "http://127.0.0.1:%d/${n}", query: {tags: [a, b]}, rows: '.items | .[1:] + [{id: 3}] | .[]'}
                  - {each: doubled, java: double, fields: {n: $n, value: .}, save: {table: doubled, key: [n, value]}}
                  - {each: logged, sql: "select ${doubled.value}"}
                """;

    record Item(int id) {}

    @Override
    public String name() {
        return "double";
    }

    @Override
    public List<Integer> handle(Task task) {
        return List.of(2 * task.row("item", Item.class).id());
    }

    public static void main(String[] arguments) throws Exception {
        HttpServer site = startSite();
        Servers servers = Servers.fromEnvironment();
        try (ConfigurableApplicationContext context = SpringApplication.run(HostApplication.class)) {
            Worker worker = Worker.builder(servers)
                    .handler(new FanoutProbe())
                    .environment(Map.of())
                    .start();
            try (worker;
                    Scheduler scheduler = Scheduler.builder(servers)
                            .job(JOB.formatted(arguments[0], site.getAddress().getPort()))
                            .start();
                    Client client = Client.connect(servers)) {
                awaitSuccess(client, client.start(arguments[0], List.of(1, 2)));
                awaitSuccess(
                        client,
                        client.replay(arguments[0], Instant.EPOCH, Instant.now())
                                .orElseThrow());
            }
            if (worker.failure().toCompletableFuture().isDone()) {
                throw new IllegalStateException(
                        worker.failure().toCompletableFuture().get());
            }
            HostApplication.printConfiguration(context);
        } finally {
            site.stop(0);
        }
    }

    private static void awaitSuccess(Client client, long runId) throws Exception {
        RunSummary run = client.await(runId, Duration.ofMinutes(2));
        if (!run.hasSucceeded() || run.succeeded() != 6 || run.retries() > 0) {
            throw new IllegalStateException("expected 6 tasks that succeed at the first attempt: " + run);
        }
    }

    private static HttpServer startSite() throws IOException {
        HttpServer site = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        site.createContext("/", exchange -> {
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
            exchange.sendResponseHeaders(200, 0);
            try (OutputStream body = new GZIPOutputStream(exchange.getResponseBody())) {
                body.write("{\"items\": [{\"id\": 1}, {\"id\": 2}]}".getBytes(UTF_8));
            }
        });
        site.start();
        return site;
    }
}
