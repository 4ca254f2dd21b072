package dev.fanout.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RowCounts;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.ChangeFeedReader;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the job files in {@code examples/}, with only their hosts and job names replaced. */
class ExamplesIT {
    private static final Charset GBK = Charset.forName("GBK");

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private Path writeLocalJob(String yaml) {
        return fixture.writeFile(
                "job.yaml",
                yaml.replaceAll("https://\\w+\\.example", fixture.httpServer.getUrl())
                        .replaceFirst("(?m)^name: \\S+", "name: " + fixture.jobName));
    }

    private Path copyExampleJob(String name) throws IOException {
        return writeLocalJob(Files.readString(
                FanoutTestExtension.REPOSITORY_ROOT.resolve("examples").resolve(name)));
    }

    private RunSummary runAndAssertSuccess(Path job) {
        RunSummary run = fixture.runJob(job);
        assertThat(run.state())
                .as("%s %s", run.error(), fixture.listDeadTaskErrors(run))
                .isEqualTo("succeeded");
        return run;
    }

    private static StubHttpServer.Response buildGbkResponse(String html) {
        return new StubHttpServer.Response(200, ("<meta charset=gb2312>" + html).getBytes(GBK))
                .withHeader("Content-Type", "text/html");
    }

    @Test
    void routesFanOutToDistinctStops() throws IOException {
        fixture.httpServer
                .addRoute(
                        "/routes/",
                        request -> StubHttpServer.Response.ofJson(
                                "{'stops': [{'id': 'hub'}, {'id': 's%d'}, {'id': 'closed'}, {'id': 'hub'}]}"
                                        .formatted(Integer.parseInt(request.getLastPathSegment()) % 7)))
                .addRoute(
                        "/routes",
                        request -> StubHttpServer.Response.ofJson("{'routes': "
                                + IntStream.range(0, 100)
                                        .mapToObj(id -> "{'id': " + id + "}")
                                        .toList() + "}"))
                .addRoute(
                        "/stops",
                        request -> request.getLastPathSegment().equals("closed")
                                ? StubHttpServer.Response.of(404, "")
                                : StubHttpServer.Response.ofJson(
                                        "{'name': 'Stop " + request.getLastPathSegment() + "'}"));
        fixture.startWorker();
        fixture.startWorker();

        RunSummary run = runAndAssertSuccess(copyExampleJob("distinct-stops.yaml"));

        assertThat(fixture.httpServer.getRequests("/stops")).hasSize(9);
        assertThat(List.of(fixture.countRows("route_stop"), fixture.countRows("bus_stop"), run.skipped()))
                .containsExactly(400L, 8L, 1L);
        assertThat(fixture.queryRows("select stop from route_stop where route = '8' order by position"))
                .containsExactly("hub", "s1", "closed", "hub");
    }

    @Test
    void paginatedApiIsFetchedIncrementally() throws IOException {
        fixture.environment.put("HELPDESK_TOKEN", "let-me-in");
        fixture.httpServer.addRoute("/api/tickets", request -> {
            if (!"Bearer let-me-in".equals(request.getHeader("Authorization"))) {
                return StubHttpServer.Response.of(401, "");
            }
            if (request.getParameter("updated_since") != null) {
                return StubHttpServer.Response.ofJson("[{'id': 1, 'subject': 'changed'}]");
            }
            int page = Integer.parseInt(Objects.requireNonNullElse(request.getParameter("page"), "1"));
            StubHttpServer.Response response =
                    StubHttpServer.Response.ofJson("[{'id': " + page + ", 'subject': 'first'}]");
            return page < 3 ? response.withHeader("Link", "<?page=" + (page + 1) + ">; rel=\"next\"") : response;
        });

        RunSummary first = runAndAssertSuccess(copyExampleJob("new-tickets.yaml"));
        runAndAssertSuccess(copyExampleJob("new-tickets.yaml"));

        assertThat(fixture.httpServer.getRequests())
                .hasSize(4)
                .last()
                .extracting(request -> Instant.parse(request.getParameter("updated_since")))
                .isEqualTo(first.scheduledFor().minusSeconds(300));
        assertThat(fixture.queryRows("select id, raw->>'subject' from ticket order by 1"))
                .containsExactly("1|changed", "2|first", "3|first");
    }

    @Test
    void gbkHtmlIsDecodedFromMetaCharset() throws IOException {
        fixture.httpServer
                .addRoute(
                        "/markets.html",
                        request -> buildGbkResponse(
                                "<ul class=markets><li><a href='m/1'>新发地</a><li><a href='/m/2'>江桥</a></ul>"))
                .addRoute(
                        "/m/",
                        request ->
                                buildGbkResponse("<table class=prices><tr><th>品名<th>价格<tr><td>苤蓝<td>1.50元<tr><td>藠头<td>"
                                        + request.getLastPathSegment() + "元</table>"));

        RunSummary run = runAndAssertSuccess(copyExampleJob("market-prices.yaml"));

        LocalDate today = LocalDate.ofInstant(run.scheduledFor(), ZoneId.of("Asia/Shanghai"));
        assertThat(fixture.queryRows("select * from price"))
                .hasSize(12)
                .contains("新发地|" + today + "|苤蓝|1.50", "江桥|" + today.minusDays(2) + "|藠头|2");
    }

    @Test
    void sqlRowsAreProcessedByHandlerFromJar() throws IOException {
        fixture.httpServer.addRoute(
                "/", request -> StubHttpServer.Response.of(Integer.parseInt(request.getLastPathSegment()), ""));
        fixture.queryRows("create table link as select id, '" + fixture.httpServer.getUrl()
                + "/' || id as url from unnest(array[200, 404]) id");
        Path source = FanoutTestExtension.REPOSITORY_ROOT.resolve("examples/library/src/main");
        String classes = fixture.getDirectory().resolve("classes").toString();
        runJdkTool(
                "javac",
                "-proc:none",
                "-cp",
                System.getProperty("java.class.path"),
                "-d",
                classes,
                source.resolve("java/example/CheckLink.java").toString());
        runJdkTool(
                "jar",
                "cf",
                Files.createDirectory(fixture.getDirectory().resolve("handlers"))
                        .resolve("links.jar")
                        .toString(),
                "-C",
                classes,
                ".",
                "-C",
                source.resolve("resources").toString(),
                ".");
        fixture.environment.put("FANOUT_HANDLERS", "handlers");
        fixture.startWorker();
        fixture.startProcess("worker");

        fixture.runCommand("run", copyExampleJob("link-check.yaml").toString()).assertSuccess();

        assertThat(fixture.queryRows("select * from link_result order by 1")).containsExactly("200|200", "404|404");
        assertThat(fixture.getTopicAdmin().listMembers(fixture.jobName))
                .as("group members, excluding the worker without the handler")
                .hasSize(1);
    }

    private static void runJdkTool(String name, String... arguments) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }

    /** Copies a job from the test resources. */
    private Path copyTestJob(String name) throws IOException {
        return writeLocalJob(IOUtils.resourceToString("/jobs/" + name + ".yaml", UTF_8));
    }

    @Test
    void busStopsJobSucceeds() throws IOException {
        Path job = copyTestJob("bus-stops");
        fixture.writeFile("lines.csv", "id\n007\nK1\n");
        fixture.httpServer.addRoute(
                "/lines", request -> StubHttpServer.Response.ofJson("{'name': '站', 'location': {'lat': 36.10}}"));

        runAndAssertSuccess(job);

        assertThat(fixture.queryRows("select * from stop")).hasSize(40).contains("007|20|站|36.10");
    }

    @Test
    void noticesJobSucceeds() throws IOException {
        Path job = copyTestJob("notices");
        fixture.environment.put("EXCHANGE_TOKEN", "let-me-in");
        fixture.httpServer
                .addRoute(
                        "/stocks.json",
                        request -> StubHttpServer.Response.ofJson("{'stockList': [{'code': '000001'}]}"))
                .addRoute(
                        "/notices",
                        request -> StubHttpServer.Response.ofJson(
                                request.getParameter("page").equals("1")
                                        ? "{'ok': true, 'hasMore': true, 'notices': [{'id': 1, 'title': '公告'}]}"
                                        : "{'ok': true}"));

        runAndAssertSuccess(job);

        assertThat(fixture.httpServer.getRequests("/notices"))
                .map(StubHttpServer.RecordedRequest::body)
                .containsExactly("stock=000001&since=2023-12-31&page=1", "stock=000001&since=2023-12-31&page=2");
        assertThat(fixture.queryRows("select code, id, title, raw->>'title' from notice"))
                .containsExactly("000001|1|公告|公告");
    }

    @Test
    void weatherJobSucceeds() throws IOException {
        Path job = copyTestJob("weather");
        fixture.queryRows(
                "create table weather (city text, day date, sky text, primary key (city, day)); create materialized view weather_by_month as select count(*) from weather");
        fixture.httpServer
                .addRoute(
                        "/shandong.htm", request -> buildGbkResponse("<dl><dd><a href='/lishi/jinan.html'>济南</a></dl>"))
                .addRoute(
                        "/jinan/",
                        request -> request.getLastPathSegment().startsWith("2024")
                                ? buildGbkResponse("<table><tr><td>日期<td>天气<tr><td><a>2024年%s月01日</a><td>晴 / 霾</table>"
                                        .formatted(request.getLastPathSegment().substring(4, 6)))
                                : StubHttpServer.Response.of(404, ""));

        runAndAssertSuccess(job);

        assertThat(fixture.queryRows("select * from weather")).hasSize(12).contains("jinan|2024-12-01|晴 / 霾");
        assertThat(fixture.queryRows("select * from weather_by_month")).containsExactly("12");
    }

    @Test
    void newParentGetsItsWholeHistory() throws IOException {
        fixture.queryRows("""
                create table project (id text primary key);
                create table project_cursor (project text primary key, synced_until timestamptz not null);
                insert into project values ('old')
                """);
        fixture.httpServer.addRoute("/projects", request -> StubHttpServer.Response.ofJson("[]"));
        Path job = copyExampleJob("cursor-per-parent.yaml");
        Instant firstTime = runAndAssertSuccess(job).scheduledFor();

        fixture.queryRows("insert into project values ('new')");
        runAndAssertSuccess(job);

        assertThat(Stream.of("old", "new")
                        .flatMap(project -> fixture.httpServer.getRequests("/projects/" + project).stream())
                        .map(request -> Instant.parse(request.getParameter("updated_since"))))
                .containsExactly(Instant.EPOCH, firstTime, Instant.EPOCH);
    }

    @Test
    void oauth2ApiIsKeptInSyncWithItsChangeFeed() throws IOException {
        fixture.environment.putAll(Map.of("SHOP_CLIENT_ID", "shop", "SHOP_CLIENT_SECRET", "let-me-in"));
        AtomicInteger firstId = new AtomicInteger(1);
        fixture.httpServer
                .addRoute(
                        "/token",
                        request -> StubHttpServer.Response.ofJson(
                                "{'access_token': 'for-" + request.getParameter("client_secret") + "'}"))
                .addRoute("/products", request -> {
                    boolean isFirstPage = request.getParameter("cursor") == null;
                    List<String> products = IntStream.range(firstId.get(), firstId.get() + 10)
                            .filter(id -> (id < 6) == isFirstPage)
                            .mapToObj(id -> "{'id': %d, 'price': %d.50, 'tags': ['new']}"
                                    .formatted(id, id == 5 ? firstId.get() : 9))
                            .toList();
                    return "Bearer for-let-me-in".equals(request.getHeader("Authorization"))
                            ? StubHttpServer.Response.ofJson("{'products': %s, 'next_cursor': %s}"
                                    .formatted(products, isFirstPage ? "'b'" : "null"))
                            : StubHttpServer.Response.of(401, "");
                });
        runAndAssertSuccess(copyExampleJob("product-sync.yaml"));
        firstId.set(3);

        RunSummary run = runAndAssertSuccess(copyExampleJob("product-sync.yaml"));

        assertThat(run.tables()).isEqualTo(Map.of("product", new RowCounts(2, 1, 7, 2, null)));
        ChangeFeedReader.assertReplayEqualsTable(fixture, "shop.products", "product");
    }

    @Test
    void siteIsReadAfterEachLogin() throws IOException {
        fixture.environment.putAll(Map.of("WHOLESALE_USER", "ann", "WHOLESALE_PASSWORD", "let-me-in"));
        AtomicInteger sessionId = new AtomicInteger();
        fixture.httpServer
                .addRoute(
                        "/login",
                        request -> "let-me-in".equals(request.getParameter("password"))
                                ? StubHttpServer.Response.of(303, "")
                                        .withHeader("Location", "/members")
                                        .withHeader("Set-Cookie", "session=" + sessionId.incrementAndGet() + "; Path=/")
                                : StubHttpServer.Response.of(200, "<form></form>"))
                .addRoute(
                        "/members",
                        request -> ("session=" + sessionId).equals(request.getHeader("Cookie"))
                                ? StubHttpServer.Response.of(
                                        200,
                                        "<table class=prices><tr><th>SKU<th>Price<tr><td class=sku>A1<td class=price>"
                                                + sessionId + ".50</table>")
                                : StubHttpServer.Response.of(302, "").withHeader("Location", "/login?next=prices"));
        runAndAssertSuccess(copyExampleJob("member-prices.yaml"));
        sessionId.incrementAndGet();

        assertThat(runAndAssertSuccess(copyExampleJob("member-prices.yaml")).retries())
                .isZero();
        assertThat(fixture.queryRows("select sku, price from member_price where withdrawn_at is null"))
                .containsExactly("A1|3.50");
    }
}
