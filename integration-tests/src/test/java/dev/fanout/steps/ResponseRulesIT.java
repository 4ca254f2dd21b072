package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.store.cluster.RateLimitRepository;
import dev.fanout.testsupport.StubHttpServer;
import dev.fanout.testsupport.StubHttpServer.Response;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What redirects, statuses, links and encodings mean for a task. */
class ResponseRulesIT {
    private static final String SAVE = "save: {table: item, key: id, columns: {id: text}}";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private RunSummary runStep(String members) {
        return fixture.runJob("attempts: 3\nbackoff: 1ms\nsteps: [{each: row, " + members + ", " + SAVE + "}]");
    }

    /** Answers the first request with {@code first}, and later ones with a row. */
    private void failOnce(Response first) {
        fixture.httpServer.addRoute(
                "/item",
                request -> fixture.httpServer.getRequests().size() == 1 ? first : Response.ofJson("{'id': 1}"));
    }

    @ParameterizedTest
    @CsvSource({
        "301, /other, POST",
        "302, /search/, POST",
        "302, /other, GET",
        "303, /search/, GET",
        "308, /other, POST"
    })
    void redirectStatusAndLocationDetermineMethod(int status, String location, String expectedMethod) {
        fixture.httpServer.addRoute(
                "/",
                request -> request.target().equals("/search")
                        ? Response.of(status, "").withHeader("Location", location)
                        : Response.ofJson("{'id': 1}"));

        runStep("post: SITE/search, json: {city: Leeds}");

        assertThat(fixture.httpServer.getRequests().get(1).method()).isEqualTo(expectedMethod);
        assertThat(fixture.httpServer.getRequests().get(1).body())
                .isEqualTo(expectedMethod.equals("POST") ? "{\"city\":\"Leeds\"}" : "");
    }

    @Test
    void cookieFromRedirectGoesToNextHopOnly() {
        StubHttpServer other = fixture.closeAfterTest(new StubHttpServer()).addDelayedRoute("/item", 0);
        fixture.httpServer.addRoute(
                "/item",
                request -> request.getHeader("Cookie").contains("visit=\"1\"")
                        ? Response.of(302, "").withHeader("Location", "http://localhost:" + other.getPort() + "/item/1")
                        : Response.of(302, "")
                                .withHeader("Location", "/item")
                                .withHeader(
                                        "Set-Cookie", "visit=\"1\"; Path=/; Expires=Fri, 01 Jan 2100 00:00:00 GMT"));
        String step = "get: SITE/item, headers: {Cookie: 'visit=0; lang=en', Accept-Language: de}";

        runStep(step);
        runStep(step);

        assertThat(fixture.httpServer.getRequests())
                .map(request -> request.getHeader("Cookie"))
                .containsExactly(
                        "visit=0; lang=en", "lang=en; visit=\"1\"", "visit=0; lang=en", "lang=en; visit=\"1\"");
        assertThat(other.getRequests())
                .hasSize(2)
                .allMatch(request -> request.getHeader("Cookie") == null
                        && request.getHeader("Accept-Language").equals("de"));
    }

    @Test
    void locationKeepsItsBytes() {
        String gbk = new String("北京".getBytes(Charset.forName("GBK")), StandardCharsets.ISO_8859_1);
        fixture.httpServer
                .addRoute(
                        "/start", request -> Response.of(302, "").withHeader("Location", "/a/../../item/1?city=" + gbk))
                .addDelayedRoute("/item", 0);

        runStep("get: SITE/start");

        assertThat(fixture.httpServer.getRequestTargets()).containsExactly("/start", "/item/1?city=%B1%B1%BE%A9");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            202 | {}               | timeout: 60s
            206 | {"id": 2}        | timeout: 60s
            409 | conflict         | retry: 409
            200 | {"code": "BUSY"} | retry: '.code == "BUSY"'
            400 | {"code": "BUSY"} | retry: '.code == "BUSY"'
            400 | not json         | retry: '$response.status == 400'
            """)
    void responseIsRetried(int status, String body, String rule) {
        failOnce(Response.of(status, body));

        assertThat(runStep("get: SITE/item, " + rule).retries()).isOne();
        assertThat(fixture.queryRows("select id from item")).containsExactly("1");
    }

    @Test
    void exhaustedQuotaBlocksHostUntilResetEvenIfStatusIsSkipped() {
        long reset = Instant.now().getEpochSecond() + 1_000;
        failOnce(Response.of(403, "")
                .withHeader("X-RateLimit-Remaining", "0")
                .withHeader("X-RateLimit-Reset", String.valueOf(reset)));
        fixture.startScheduler();
        fixture.startWorker();

        long run = fixture.getClient()
                .start(fixture.writeJob("steps: [{each: row, get: SITE/item, skip: 403, " + SAVE + "}]"));

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.getClient().run(run).retries()).isOne());
        assertThat(fixture.queryRows("select extract(epoch from blocked_until)::bigint from fanout.rate_limit"))
                .singleElement()
                .satisfies(until -> assertThat(Long.parseLong(until)).isGreaterThanOrEqualTo(reset));
    }

    @Test
    void forbiddenWithQuotaLeftIsDead() {
        failOnce(Response.of(403, "").withHeader("X-RateLimit-Remaining", "12").withHeader("X-RateLimit-Reset", "60"));

        assertThat(runStep("get: SITE/item").dead()).isOne();
        assertThat(fixture.getDatabase().query(RateLimitRepository::getBlockedHosts))
                .isEmpty();
    }

    @Test
    void skippedResponseBlocksNoHost() {
        failOnce(Response.of(404, "").withHeader("Retry-After", "3600"));

        assertThat(runStep("get: SITE/item, skip: 404").skipped()).isOne();
        assertThat(fixture.getDatabase().query(RateLimitRepository::getBlockedHosts))
                .isEmpty();
    }

    @Test
    void relativeNextPageIsResolvedInPageCharset() {
        fixture.httpServer.addRoute(
                "/list",
                request -> new Response(
                                200,
                                (request.target().contains("?") ? "<p>2" : "<p>1<a href='?city=北京'></a>")
                                        .getBytes(Charset.forName("GBK")))
                        .withHeader("Content-Type", "text/html; charset=gbk"));

        runStep(
                "get: '${page}', as: html, expect: css(\"p\"), page: {first: SITE/list, next: 'css(\"a\") | attr(\"href\")'}, fields: {id: text}");

        assertThat(fixture.httpServer.getRequestTargets()).containsExactly("/list", "/list?city=%B1%B1%BE%A9");
    }

    @Test
    void repeatedScrollTokenWorksWithCounter() {
        fixture.httpServer.addRoute(
                "/items",
                request -> Response.ofJson("{'id': %d, 'scroll': 's1'}"
                        .formatted(fixture.httpServer.getRequests().size())));

        runStep(
                "get: 'SITE/items?scroll=${page.token}', page: {next: 'if .id < 3 then {token: .scroll, number: ($page.number + 1)} else null end'}");

        assertThat(fixture.httpServer.getRequestTargets())
                .containsExactly("/items", "/items?scroll=s1", "/items?scroll=s1");
    }

    @Test
    void skippedLaterPageIsCountedAsTruncatedSeries() {
        fixture.httpServer.addRoute(
                "/items",
                request ->
                        request.getParameter("page").equals("2") ? Response.of(404, "") : Response.ofJson("{'id': 1}"));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: first, list: [1, 2]}
                  - {each: row, get: 'SITE/items?page=${page}', skip: 404, page: {first: '${first}', next: $page + 1}, %s}
                """.formatted(SAVE));

        assertThat(List.of(run.skipped(), run.truncated())).containsExactly(2L, 1L);
        assertThat(fixture.runCommand("wait", String.valueOf(run.id()))
                        .assertSuccess()
                        .stdout())
                .contains("1 series of pages truncated", "page 2 was skipped");
    }

    @ParameterizedTest
    @CsvSource({
        "unnamed.example, false",
        "127.0.0.1:PORT, true",
        "http://127.0.0.1:PORT, true",
        "https://127.0.0.1:PORT, false"
    })
    void urlFromDataGetsJobSettingsOnlyIfHostIsNamed(String host, boolean isNamed) {
        fixture.httpServer.addDelayedRoute("/item", 0);

        fixture.runJob("""
                http: {hosts: '%s', headers: {X-Key: k, User-Agent: mine, Accept-Language: de}, query: {v: 2}}
                steps: [{each: url, list: [SITE/item/1]}, {each: row, get: '${url}', %s}]
                """.formatted(host.replace("PORT", String.valueOf(fixture.httpServer.getPort())), SAVE));

        StubHttpServer.RecordedRequest request =
                fixture.httpServer.getRequests().get(0);
        assertThat(List.of(request.getHeader("User-Agent"), request.getHeader("Accept-Language")))
                .containsExactly("mine", "de");
        assertThat(Arrays.asList(request.getHeader("X-Key"), request.getParameter("v")))
                .isEqualTo(isNamed ? List.of("k", "2") : Arrays.asList(null, null));
    }

    @ParameterizedTest
    @CsvSource({"UTF-8, 7b226964223a317d", "br, 8b03807b226964223a317d03", "zstd, 28b52ffd20084100007b226964223a317d"})
    void contentEncodingIsDecoded(String encoding, String hex) {
        fixture.httpServer.addRoute(
                "/item",
                request -> new Response(200, HexFormat.of().parseHex(hex)).withHeader("Content-Encoding", encoding));

        runStep("get: SITE/item");

        assertThat(fixture.queryRows("select id from item")).containsExactly("1");
    }

    @Test
    void singleLineBodyWithoutRequiredColumnFailsCsvTask() {
        fixture.httpServer
                .addRoute("/error", request -> Response.of(200, "Quota exceeded, try later"))
                .addRoute("/empty", request -> Response.of(200, "ID,v\n"));

        assertThat(fixture.listDeadTaskErrors(runStep("get: SITE/error, as: csv")))
                .singleElement()
                .asString()
                .contains("no column \"id\"");
        assertThat(runStep("get: SITE/empty, as: csv").hasSucceeded()).isTrue();
    }

    @Test
    void csvColumnLookupIsCaseInsensitiveAndValidatedInChildTask() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.writeFile("jobs/rows.csv", "ID,Price\n1,9.50\n");
        String job =
                "attempts: 1\nsteps: [{each: line, file: rows.csv}, {each: row, get: 'SITE/item/${line.id}', fields: {v: $line.%s}, "
                        + SAVE + "}]";

        fixture.runJob(job.formatted("price"));

        assertThat(fixture.listDeadTaskErrors(fixture.runJob(job.formatted("cost"))))
                .singleElement()
                .asString()
                .contains("field v", "its header is: ID, Price");
        assertThat(fixture.queryRows("select v from item")).containsExactly("9.50");
    }

    @Test
    void xmlElementStaysXmlInLaterTask() {
        fixture.httpServer
                .addRoute("/feed", request -> Response.of(200, "<rss><item><link>a\nb</link></item></rss>"))
                .addDelayedRoute("/item", 0);

        fixture.runJob("""
                steps:
                  - {each: entry, get: SITE/feed, as: xml, rows: css("item")}
                  - {each: row, get: SITE/item/1, fields: {v: '$entry | css("link") | text'}, %s}
                """.formatted(SAVE));

        assertThat(fixture.queryRows("select v from item")).containsExactly("a\nb");
    }
}
