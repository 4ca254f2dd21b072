package dev.fanout.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;

/** A mock transit server for the demo: {@code /lines/N/stops/M} responds after a delay, and fails at random. */
public final class SampleSite implements AutoCloseable {
    public static final int DEFAULT_PORT = 8099;

    private static final Pattern RESOURCE_PATH = Pattern.compile("/lines/(\\d{1,6})(?:/stops/(\\d{1,3}))?");
    private static final int STOPS_PER_LINE = 20;
    private static final double FAILURE_RATE = 0.01;
    private static final List<String> NAME_PREFIXES = List.of(
            "Alder", "Bridge", "Canal", "Dock", "Elm", "Ferry", "Garden", "Harbour", "Iron", "Juniper", "Kiln",
            "Library", "Market");
    private static final List<String> NAME_SUFFIXES =
            List.of("Street", "Square", "Road", "Gate", "Park", "Cross", "Hill");

    private final HttpServer server;
    private final Duration delay;

    /** Delayed responses are scheduled and block no thread, so the number of concurrent requests is unbounded. */
    private final ScheduledExecutorService responseScheduler =
            Executors.newScheduledThreadPool(2, body -> Threads.create("sample-site", body));

    /** Each response is delayed by 0.5 to 1.5 times {@code delay}. */
    public SampleSite(InetSocketAddress address, Duration delay) throws IOException {
        // Without this the JDK's server sends a response in two packets, and the second waits 40 ms for an ACK.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        this.delay = delay;
        server = HttpServer.create(address, 1_024);
        server.createContext("/", this::handleRequest);
        server.start();
    }

    public int getPort() {
        return server.getAddress().getPort();
    }

    /** Returns the deterministic response body for stop {@code seq} of {@code line}. */
    public static JsonNode generateStop(int line, int seq) {
        int seed = line * 31 + seq * 17;
        ObjectNode stop = Json.createObject()
                .put(
                        "name",
                        NAME_PREFIXES.get(seed % NAME_PREFIXES.size()) + " "
                                + NAME_SUFFIXES.get((line + seq) % NAME_SUFFIXES.size()));
        stop.putObject("location")
                .put("lat", BigDecimal.valueOf(360_000L + line * 7L + seq * 13L, 4))
                .put("lon", BigDecimal.valueOf(1_200_000L + line * 11L - seq * 5L, 4));
        return stop;
    }

    private static JsonNode generateLine(int line) {
        ObjectNode body = Json.createObject().put("line", line);
        ArrayNode stops = body.putArray("stops");
        IntStream.rangeClosed(1, STOPS_PER_LINE)
                .forEach(seq -> stops.addObject().put("seq", seq));
        return body;
    }

    private void handleRequest(HttpExchange exchange) {
        Matcher path = RESOURCE_PATH.matcher(exchange.getRequestURI().getPath());
        if (!path.matches()) {
            sendResponse(
                    exchange,
                    exchange.getRequestURI().getPath().equals("/") ? 200 : 404,
                    "{\"try\":\"/lines/1/stops/1\"}");
            return;
        }
        ThreadLocalRandom random = ThreadLocalRandom.current();
        boolean shouldFail = random.nextDouble() < FAILURE_RATE;
        int line = Integer.parseInt(path.group(1));
        String body = shouldFail
                ? "{\"error\":\"busy\"}"
                : Json.write(
                        path.group(2) == null
                                ? generateLine(line)
                                : generateStop(line, Integer.parseInt(path.group(2))));
        long delayNanos = (long) ((double) delay.toNanos() * (0.5 + random.nextDouble()));
        var unused = responseScheduler.schedule(
                () -> sendResponse(exchange, shouldFail ? 503 : 200, body), delayNanos, TimeUnit.NANOSECONDS);
    }

    private static void sendResponse(HttpExchange exchange, int status, String body) {
        byte[] bytes = body.getBytes(UTF_8);
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(status, bytes.length);
            exchange.getResponseBody().write(bytes);
        } catch (IOException e) {
            LoggerFactory.getLogger(SampleSite.class).debug("Client disconnected before the response was sent", e);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        responseScheduler.shutdownNow();
    }
}
