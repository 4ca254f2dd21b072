package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.console.WebServer;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the console's authentication and JSON API over HTTP. */
class ApiIT {
    private static final String TOKEN = "a-token-for-this-test";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final HttpClient httpClient = HttpClient.newHttpClient();
    private String baseUrl;

    @BeforeEach
    void startServer() throws IOException {
        WebServer server =
                fixture.closeAfterTest(new WebServer("127.0.0.1", 0, new Console(new TokenAuthenticator(TOKEN))));
        server.bindMonitoring(fixture.getRuntime());
        baseUrl = "http://127.0.0.1:" + server.getPort();
        fixture.httpServer.addDelayedRoute("/item", 0);
    }

    private HttpResponse<String> sendRequest(String method, String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(baseUrl + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Content-Type", "application/x-www-form-urlencoded");
        return httpClient
                .sendAsync(
                        (headers.length == 0 ? request : request.headers(headers)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private JsonNode callApi(String method, String path, String body, int expectedStatus) {
        HttpResponse<String> response =
                sendRequest(method, path, body.replace('\'', '"'), "Authorization", "Bearer " + TOKEN);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(expectedStatus);
        return Json.parseStored(response.body());
    }

    private JsonNode getJson(String path) {
        return callApi("GET", path, "", 200);
    }

    private JsonNode postJson(String path) {
        return callApi("POST", path, "", 200);
    }

    @Test
    void onlyHealthMetricsAndScriptAllowAnonymousAccess() {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));

        assertThat(Stream.of("/healthz", "/metrics", "/console.js"))
                .allMatch(path -> sendRequest("GET", path, "").statusCode() == 200);
        for (String path : List.of(
                "/",
                "/?token=",
                "/?token=" + TOKEN + "x",
                "/runs?token=" + TOKEN,
                "/runs/1",
                "/runs/1/tasks/1",
                "/jobs/" + fixture.jobName,
                "/workers",
                "/api/jobs",
                "/metrics/../runs",
                "/absent")) {
            HttpResponse<String> response = sendRequest("GET", path, "", "Authorization", "Bearer wrong");
            assertThat(response.statusCode()).as(path).isEqualTo(401);
            assertThat(response.body()).doesNotContain(fixture.jobName, TOKEN);
        }
        assertThat(sendRequest("POST", "/api/jobs/" + fixture.jobName + "/pause", "")
                        .statusCode())
                .isEqualTo(401);
    }

    @Test
    void signInLinkSetsNoCookie() {
        assertThat(sendRequest("GET", "/?token=" + TOKEN, "").headers().firstValue("Set-Cookie"))
                .isEmpty();
    }

    @Test
    void pagesForbidForeignContentAndFraming() {
        assertThat(sendPageRequest("GET", "/", "")
                        .headers()
                        .firstValue("Content-Security-Policy")
                        .orElseThrow())
                .contains("default-src 'none'", "frame-ancestors 'none'");
    }

    @Test
    void actionNeedsPostWithToken() {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));
        String pause = "/jobs/" + fixture.jobName + "/pause";

        for (String path : List.of(pause, "/api" + pause)) {
            assertThat(sendRequest("POST", path, "token=" + TOKEN).statusCode()).isEqualTo(401);
            assertThat(sendPageRequest("GET", path, "").statusCode()).isIn(404, 405);
        }
        assertThat(getJson("/api/jobs/" + fixture.jobName).get("paused").asBoolean())
                .isFalse();

        assertThat(sendPageRequest("POST", pause, "").statusCode()).isEqualTo(303);
        assertThat(getJson("/api/jobs/" + fixture.jobName).get("paused").asBoolean())
                .isTrue();
    }

    @Test
    void apiMasksSecrets() {
        fixture.environment.put("KEY", "s3cret/key+1");
        fixture.runJob("steps: [{each: a, post: SITE/absent, query: {key: '${env.KEY}'}}]");

        assertThat(getJson("/api/runs/1").toString()).contains("${env.KEY}").doesNotContain("s3cret");
    }

    private HttpResponse<String> sendPageRequest(String method, String path, String body) {
        return sendRequest(method, path, body, "X-Fanout-Token", TOKEN);
    }

    @Test
    void replayConfirmationRunsOnlyPreviewedRanges() {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 6));
        String path = "/jobs/" + fixture.jobName + "/replay";
        String ranges = findFormValue(sendPageRequest("GET", path + "?since=1h", ""), "ranges");
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 2));

        assertThat(sendPageRequest("POST", path, "ranges=" + ranges).statusCode())
                .isEqualTo(303);

        assertThat(fixture.queryRows("select total from fanout.runs where cause = 'replay'"))
                .containsExactly("6");
    }

    private static String findFormValue(HttpResponse<String> page, String name) {
        return page.body().replaceFirst("(?s).*name=\"" + name + "\" value=\"([\\w-]+)\".*", "$1");
    }

    /** Creates run 1 with three dead tasks. Only the second task succeeds when it runs again. */
    private void createFailedRun() {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("absent", 3));
        fixture.httpServer.addDelayedRoute("/absent/2", 0);
    }

    @Test
    void apiReportsFailuresOfRun() {
        createFailedRun();

        JsonNode failed = getJson("/api/runs/1");
        assertThat(List.of(failed.at("/run/dead"), failed.at("/steps/0/dead"), failed.at("/failures/0/count")))
                .allMatch(count -> count.asInt() == 3);
    }

    @Test
    void apiRunsDeadTasksAgainOnRetry() {
        createFailedRun();

        assertThat(postJson("/api/runs/1/retry").get("state").asText()).isEqualTo("running");

        fixture.awaitRun(1);
        assertThat(getJson("/api/runs/1/tasks?state=dead&after=1&limit=1").findValuesAsText("id"))
                .containsExactly("3");
        assertThat(getJson("/api/runs/1").at("/run/dead").asInt()).isEqualTo(2);
    }

    @Test
    void apiDismissesDeadTasks() {
        createFailedRun();

        assertThat(postJson("/api/runs/1/dismiss").get("dismissed").asInt()).isEqualTo(3);
    }

    @Test
    void apiRunsPausedJobAtMostOnceAtATime() {
        String job = "/api/jobs/" + fixture.jobName;
        createFailedRun();
        assertThat(postJson(job + "/pause").get("paused").asBoolean()).isTrue();
        assertThat(getJson(job + "/lag").get("verdict").asText()).isEqualTo("paused");

        assertThat(List.of(postJson(job + "/run"), postJson(job + "/run")))
                .as("a second request returns the active run")
                .allMatch(run -> run.get("id").asInt() == 2);

        assertThat(postJson("/api/runs/2/cancel").get("state").asText()).isEqualTo("cancelled");
    }

    @Test
    void apiRunsReplayOfSelectedTasks() {
        String job = "/api/jobs/" + fixture.jobName;
        createRetriedAndCancelledRuns();

        assertThat(callApi("POST", job + "/replay", "{'since': '1h', 'dry_run': true}", 200)
                        .get("tasks")
                        .asInt())
                .isEqualTo(3);
        assertThat(callApi("POST", job + "/replay", "{'partition': 2, 'from_offset': 0}", 200)
                        .get("run")
                        .asInt())
                .isEqualTo(3);

        assertThat(fixture.awaitRun(3).succeeded()).isOne();
        assertThat(getJson("/api/runs?before=3&job=" + fixture.jobName).findValuesAsText("id"))
                .containsExactly("2", "1");
    }

    /** Creates run 1, which is retried and dismissed, and run 2, which is cancelled while the job is paused. */
    private void createRetriedAndCancelledRuns() {
        String job = "/api/jobs/" + fixture.jobName;
        createFailedRun();
        postJson("/api/runs/1/retry");
        fixture.awaitRun(1);
        List.of("/api/runs/1/dismiss", job + "/pause", job + "/run", "/api/runs/2/cancel", job + "/resume")
                .forEach(this::postJson);
    }

    @Test
    void apiListsWorkerThreadCount() {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));

        // The worker saves its first heartbeat after it subscribes, so the run can finish first.
        FanoutTestExtension.waitUntilAsserted(() ->
                assertThat(getJson("/api/workers").at("/0/threads").asInt()).isEqualTo(10));
    }

    @Test
    void invalidRequestIsRejectedWithCause() throws IOException {
        fixture.writeFile("jobs/rows.csv", "id\n1\n");
        Path file = fixture.writeJob("steps: [{each: row, file: rows.csv}, {each: item, post: SITE/item/1}]");
        fixture.runJob(file);
        Files.delete(file);
        String replay = "/api/jobs/" + fixture.jobName + "/replay";

        assertThat(Stream.of(
                                callApi("GET", "/api/runs/7", "", 404),
                                callApi("GET", "/api/jobs/other/lag", "", 404),
                                callApi("GET", "/api/runs/one", "", 400),
                                callApi("GET", "/api/runs?limit=5000", "", 400),
                                callApi("GET", "/api/runs/1/tasks?state=late", "", 400),
                                callApi("POST", "/api/runs/1/cancel", "", 400),
                                callApi("POST", "/api/jobs/" + fixture.jobName + "/run", "", 400),
                                callApi("POST", replay, "{'since': '1h', 'dryrun': true}", 400),
                                callApi("POST", replay, "", 400),
                                callApi("POST", replay, "{}", 400),
                                callApi("POST", replay, "{'from_offset': -1}", 400),
                                callApi("POST", replay, "{'partition': 9, 'from_offset': 0}", 400))
                        .map(errorResponse -> errorResponse.get("error").asText())
                        .toList())
                .zipSatisfy(
                        List.of(
                                "the latest are 1",
                                fixture.jobName,
                                "whole number",
                                "1 to 1000",
                                "the choices are",
                                "ended already",
                                "not on this machine",
                                "found dryrun",
                                "JSON object",
                                "either",
                                "offset",
                                "0 to 5"),
                        (error, expectedText) -> assertThat(error).contains(expectedText));
        assertThat(fixture.countRows("fanout.runs")).isOne();
    }

    @Test
    void apiEnqueuesFindsAndCancelsTasks() {
        fixture.getClient()
                .define("name: " + fixture.jobName
                        + "\nsteps: [{each: order, queue: true}, {each: call, java: absent}]");
        String path = "/api/jobs/" + fixture.jobName;

        assertThat(callApi("POST", path + "/tasks", "[{'payload': 1}, {'payload': 2, 'dealy': '1d'}]", 400)
                        .path("error")
                        .asText())
                .contains("found dealy");
        assertThat(fixture.countRows("fanout.inbox")).isZero();
        assertThat(callApi("POST", path + "/tasks", "[{'payload': 1}, {'payload': 2}]", 200))
                .hasSize(2);
        long id = callApi("POST", path + "/tasks", "{'payload': {'name': '站'}, 'key': 'a/b', 'delay': '1d'}", 200)
                .path("id")
                .asLong();

        assertThat(getJson(path + "/task?key=a/b").at("/input/order/name").asText())
                .isEqualTo("站");
        assertThat(getJson(path + "/scheduled")).hasSize(1);
        assertThat(postJson("/api/tasks/" + id + "/cancel").path("state").asText())
                .isEqualTo("cancelled");
        assertThat(postJson("/api/tasks/" + id + "/retry").path("state").asText())
                .isEqualTo("pending");
    }

    @Test
    void runAndBackfillTakeParameters() {
        fixture.getClient()
                .define(
                        "{name: %s, schedule: '@daily', params: {n: {type: integer, default: 1}}, steps: [{each: a, java: a}]}"
                                .formatted(fixture.jobName));
        String job = "/api/jobs/" + fixture.jobName;

        assertThat(callApi("POST", job + "/run", "{'param': {}}", 400).toString())
                .contains("found param");
        assertThat(callApi("POST", job + "/run", "{'params': {'n': 'x'}}", 400).toString())
                .contains("a whole number");
        callApi("POST", job + "/run", "{'params': {'n': 7}, 'time': '2024-01-02', 'previous': 'none'}", 200);
        assertThat(getJson("/api/runs/1").get("variable"))
                .isEqualTo(Json.parseStored(
                        "{'id': 1, 'time': '2024-01-02T00:00:00Z', 'previous': null, 'params': {'n': 7}}"
                                .replace('\'', '"')));
        assertThat(callApi(
                                "POST",
                                job + "/backfill",
                                "{'from': '2024-01-01', 'to': '2024-01-04', 'params': {'n': 7}}",
                                200)
                        .findValuesAsText("state"))
                .containsExactly("running", "running", "waiting");
        postJson(job + "/backfill/cancel");
        assertThat(getJson(job + "/backfill").findValuesAsText("state"))
                .containsExactly("cancelled", "cancelled", "cancelled");
    }
}
