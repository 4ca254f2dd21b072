package dev.fanout.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.testsupport.StubHttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests how HTTP steps handle responses: bodies, Retry-After and pagination. */
class HttpStepIT {
    static final String SAVE_SETTINGS = "fields: {id: .id}, save: {table: item, key: id}";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private static String buildGetJob(String paths) {
        return "attempts: 1\nsteps: [{each: path, list: [%s]}, {each: item, get: \"SITE/${path}\", %s}]\n"
                .formatted(paths, SAVE_SETTINGS);
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(compressed)) {
            out.write(bytes);
        }
        return compressed.toByteArray();
    }

    /** Fetches {@code /broken} and a gzip body, asserts that only the latter is saved, and returns the former's error. */
    private String fetchBrokenAndValidBody(String settings) throws IOException {
        addGzipRoute("/packed", gzip("{\"id\": \"packed\"}".getBytes(UTF_8)));

        List<String> errors = fixture.listDeadTaskErrors(fixture.runJob(settings + buildGetJob("broken, packed")));

        assertThat(fixture.queryRows("select id from item")).containsExactly("packed");
        assertThat(errors).hasSize(1);
        return errors.get(0).replaceFirst("GET \\S+ ", "");
    }

    private void addGzipRoute(String path, byte[] body) {
        fixture.httpServer.addRoute(
                path, request -> new StubHttpServer.Response(200, body).withHeader("Content-Encoding", "gzip"));
    }

    @Test
    void bodyAboveLimitAfterDecompressionFailsOnlyItsTask() throws IOException {
        addGzipRoute("/broken", gzip(new byte[40 << 20]));

        assertThat(fetchBrokenAndValidBody("")).isEqualTo("the body passes the limit of 32 MiB (--max-body-mib)");
    }

    @Test
    void truncatedGzipBodyFailsOnlyItsTask() throws IOException {
        byte[] compressed = gzip("{}".getBytes(UTF_8));
        addGzipRoute("/broken", Arrays.copyOf(compressed, compressed.length - 6));

        assertThat(fetchBrokenAndValidBody("")).isEqualTo("the response was truncated");
    }

    @Test
    void disconnectWithinBodyFailsOnlyItsTask() throws IOException {
        fixture.httpServer.addRawRoute("/broken", exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write("{\"id\": 1}".getBytes(UTF_8));
            exchange.getResponseBody().flush();
            throw new IOException("simulated disconnect");
        });

        assertThat(fetchBrokenAndValidBody("")).isEqualTo("the response was truncated");
    }

    @Test
    void endlessBodyTimesOutOnlyItsTask() throws IOException {
        fixture.httpServer.addRawRoute("/broken", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            while (Threads.sleep(Duration.ofMillis(20))) {
                exchange.getResponseBody().write(' ');
                exchange.getResponseBody().flush();
            }
        });

        assertThat(fetchBrokenAndValidBody("timeout: 3s\n")).isEqualTo("timed out after 3s");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retryAfterBlocksHostOnEveryWorker(boolean asDate) {
        AtomicLong rejectedAtNanos = new AtomicLong();
        fixture.httpServer.addRoute("/item", request -> {
            if (request.getLastPathSegment().equals("1") && rejectedAtNanos.compareAndSet(0, System.nanoTime())) {
                String date = DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.ENGLISH)
                        .format(ZonedDateTime.now(ZoneOffset.UTC).plusSeconds(4));
                return StubHttpServer.Response.of(403, "").withHeader("Retry-After", asDate ? date : "3");
            }
            Thread.sleep(200);
            return StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}");
        });
        Path job = fixture.writeJob("backoff: 10ms\n" + FanoutTestExtension.buildFetchSteps("item", 240));
        fixture.startScheduler();
        fixture.startWorker();
        fixture.startWorker();
        fixture.awaitMembers(fixture.jobName, 2);

        assertThat(fixture.awaitRun(fixture.getClient().start(job)).succeeded())
                .isEqualTo(240)
                .isEqualTo(fixture.countRows("item"));
        assertThat(fixture.httpServer.countDuplicateRequests()).isOne();

        // The other worker sees the host block within one second.
        assertThat(fixture.httpServer.getRequests())
                .map(request -> Duration.ofNanos(request.arrivalNanos() - rejectedAtNanos.get())
                        .toMillis())
                .noneMatch(millis -> millis > 1_500 && millis < 2_900);
    }

    @Test
    void bodyIsParsedInConfiguredFormat() {
        fixture.httpServer
                .addRoute("/csv", request -> StubHttpServer.Response.of(200, "id;name\r\n0301;a\r\n0302;b\r\n"))
                .addRoute("/text", request -> StubHttpServer.Response.of(200, "plain"))
                .addRoute(
                        "/xml",
                        request ->
                                StubHttpServer.Response.of(200, "<feed><entry id='x'><link>one</link></entry></feed>"));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: cells, get: SITE/csv, as: csv}
                  - {each: words, get: SITE/text, as: text}
                  - each: entry
                    get: SITE/xml
                    as: xml
                    rows: css("entry")
                    fields: {id: $cells.id, words: $words, entry: 'attr("id") + (css("link") | text)'}
                    save: {table: item, key: id}
                """);

        assertThat(fixture.queryRows("select * from item order by 1"))
                .as("%s", fixture.listDeadTaskErrors(run))
                .containsExactly("0301|plain|xone", "0302|plain|xone");
    }

    @Test
    void configuredCharsetOverridesContentType() {
        fixture.httpServer.addRoute(
                "/text",
                request -> new StubHttpServer.Response(200, "站名".getBytes(Charset.forName("GBK")))
                        .withHeader("Content-Type", "text/plain; charset=utf-8"));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: words, get: SITE/text, as: text, charset: GBK, fields: {id: .}, save: {table: item, key: id}}
                """);

        assertThat(fixture.queryRows("select id from item"))
                .as("%s", fixture.listDeadTaskErrors(run))
                .containsExactly("站名");
    }

    private RunSummary fetchPages(String paths) {
        return fixture.runJob("""
                attempts: 2
                backoff: 10ms
                steps:
                  - {each: path, list: [%s]}
                  - {each: item, get: "SITE/${path}", query: {p: "${page}"}, page: {next: .next, max: 5}, expect: .ok, %s}
                """.formatted(paths, SAVE_SETTINGS));
    }

    @Test
    void unboundedPaginationFailsTask() {
        fixture.httpServer
                .addRoute(
                        "/loop",
                        request -> StubHttpServer.Response.ofJson("{'ok': true, 'id': 'loop%s', 'next': '%s'}"
                                .formatted(
                                        request.getParameter("p"), "a".equals(request.getParameter("p")) ? "b" : "a")))
                .addRoute(
                        "/endless",
                        request -> StubHttpServer.Response.ofJson(
                                "{'ok': true, 'id': 'endless', 'next': '%sx'}".formatted(request.getParameter("p"))));

        RunSummary run = fetchPages("loop, endless");

        assertThat(fixture.listDeadTaskErrors(run))
                .hasSize(2)
                .anyMatch(error -> error.contains("returned \"a\" twice"))
                .anyMatch(error -> error.contains("limit of 5 pages"));
        assertThat(fixture.queryRows("select id from item")).containsExactlyInAnyOrder("loopnull", "loopa", "endless");
        assertThat(fixture.httpServer.getRequests("/loop"))
                .map(StubHttpServer.RecordedRequest::target)
                .containsExactly("/loop", "/loop?p=a", "/loop?p=b");
    }

    @Test
    void errorBodyWithStatus200FailsTask() {
        fixture.httpServer.addRoute(
                "/captcha", request -> StubHttpServer.Response.ofJson("{'ok': false, 'id': 'are you human?'}"));

        RunSummary run = fetchPages("captcha");

        assertThat(fixture.listDeadTaskErrors(run))
                .singleElement()
                .asString()
                .contains("expect: `.ok` is false", "are you human?");
        assertThat(fixture.queryRows("select id from item")).isEmpty();
    }
}
