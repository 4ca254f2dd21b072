package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests {@code http.auth}, and the masking of tokens. */
class HttpAuthIT {
    private static final String SECRET = "the-client-secret";
    private static final String OAUTH2 =
            "{oauth2: {token_url: SITE/token, client_id: app, client_secret: '${env.SECRET}', scope: read}}";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final AtomicInteger tokenCount = new AtomicInteger();
    private volatile String validToken = "none";

    @BeforeEach
    void serveProtectedItems() {
        fixture.environment.put("SECRET", SECRET);
        fixture.httpServer.addRoute(
                "/item",
                request -> ("Bearer " + validToken).equals(request.getHeader("Authorization"))
                        ? StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}")
                        : StubHttpServer.Response.of(401, "rejected " + request.getHeader("Authorization")));
    }

    private StubHttpServer.Response issueToken(String otherMembers) {
        validToken = "issued-token-" + tokenCount.incrementAndGet();
        return StubHttpServer.Response.ofJson("{'access_token': '" + validToken + "'" + otherMembers + "}");
    }

    private RunSummary runItemJob(String auth, int count) {
        return fixture.runJob(
                "attempts: 1\nhttp: {auth: " + auth + "}\n" + FanoutTestExtension.buildFetchSteps("item", count));
    }

    private void assertNothingStored(String text) {
        assertThat(
                        fixture.queryRows(
                                "select t::text from fanout.task t union all select r::text from fanout.run r union all select a::text from fanout.failed_attempt a"))
                .noneMatch(row -> row.contains(text));
    }

    @Test
    void revokedTokenIsRenewedOnceForAllThreadsWithoutAttempt() {
        fixture.httpServer.addRoute("/token", request -> issueToken(""));
        runItemJob(OAUTH2, 50);
        validToken = "revoked";

        RunSummary run = runItemJob(OAUTH2, 50);

        assertThat(run.succeeded()).isEqualTo(50);
        assertThat(fixture.httpServer.getRequests("/token"))
                .map(StubHttpServer.RecordedRequest::body)
                .hasSize(2)
                .containsOnly("grant_type=client_credentials&scope=read&client_id=app&client_secret=" + SECRET);
        assertNothingStored("issued-token");
    }

    @Test
    void tokenIsRenewedBeforeItExpires() throws InterruptedException {
        fixture.httpServer.addRoute("/token", request -> issueToken(", 'expires_in': 1"));
        runItemJob(OAUTH2, 1);
        Thread.sleep(1_000);
        validToken = "expired";

        assertThat(runItemJob(OAUTH2, 1).succeeded()).isOne();
        assertThat(fixture.httpServer.getRequests("/item")).hasSize(2);
    }

    @Test
    void clientIsSentInHeaderIfServerRequiresIt() {
        fixture.httpServer.addRoute(
                "/token",
                request -> "Basic YXBwOnRoZS1jbGllbnQtc2VjcmV0".equals(request.getHeader("Authorization"))
                                && "refresh_token".equals(request.getParameter("grant_type"))
                        ? issueToken("")
                        : StubHttpServer.Response.of(401, ""));

        assertThat(runItemJob(OAUTH2.replace("scope: read", "refresh_token: fixed"), 3)
                        .succeeded())
                .isEqualTo(3);
    }

    @Test
    void wrongSecretAbortsRunOnceWithoutShowingIt() {
        fixture.httpServer.addRoute(
                "/token", request -> StubHttpServer.Response.of(400, "{\"error\": \"invalid_client " + SECRET + "\"}"));

        RunSummary run = runItemJob(OAUTH2, 500);

        assertThat(run.error())
                .contains(
                        "the credentials of http.auth were rejected by POST",
                        "HTTP 400",
                        "invalid_client ${env.SECRET}");
        assertThat(run.canBeRetried()).isTrue();
        assertThat(fixture.httpServer.getRequestTargets()).containsExactly("/token", "/token");
        assertNothingStored(SECRET);
    }

    @Test
    void forbiddenPagesFailAloneWithoutRepeatedLogins() {
        fixture.httpServer.addRoute("/token", request -> issueToken(""));
        runItemJob(OAUTH2, 1);
        fixture.httpServer.addRoute("/item/1", request -> StubHttpServer.Response.of(401, ""));

        RunSummary run = runItemJob(OAUTH2, 50);

        assertThat(run.error()).isNull();
        assertThat(run.dead()).isEqualTo(11);
        assertThat(tokenCount).hasValueLessThan(6);
    }

    @Test
    void rejectedRepeatThatWaitedForRateLimitAbortsRun() {
        fixture.httpServer.addRoute(
                "/token", request -> StubHttpServer.Response.ofJson("{'access_token': 'never-accepted'}"));

        assertThat(runItemJob(OAUTH2 + ", rate: 1/s", 1).error()).contains("were rejected", "HTTP 401");
        assertThat(fixture.httpServer.getRequests("/token")).hasSize(2);
    }

    @Test
    void loginTokenIsNeitherSentToOtherOriginNorKeptInNextPage() {
        StubHttpServer otherServer =
                fixture.closeAfterTest(new StubHttpServer()).addDelayedRoute("/other", 0);
        fixture.httpServer
                .addRoute("/login", request -> issueToken("").withHeader("Set-Cookie", "session=issued-token-cookie"))
                .addRoute(
                        "/page/1",
                        request -> StubHttpServer.Response.ofJson(
                                "{'next': '/page/2?access_token=" + validToken + "&after=1'}"))
                .addRoute(
                        "/page/2",
                        request -> StubHttpServer.Response.of(302, "")
                                .withHeader("Location", otherServer.getUrl() + "/other/1"));

        RunSummary run = fixture.runJob("""
                http: {auth: {login: {post: SITE/login, json: {password: "${env.SECRET}"}, token: .access_token}}}
                steps: [{each: item, get: "${page}", page: {first: SITE/page/1, next: .next}, fields: {id: $index, link: .next}, save: {table: item, key: id}}]
                """);

        assertThat(run.succeeded()).isEqualTo(2);
        assertThat(fixture.httpServer.getRequests("/page/2?after=1").get(0).headers())
                .containsKeys("authorization", "cookie");
        assertThat(otherServer.getRequests().get(0).headers()).doesNotContainKeys("authorization", "cookie");
        assertThat(fixture.queryRows("select link from item where id = '1'"))
                .containsExactly("/page/2?access_token=~auth~&after=1");
        assertNothingStored("issued-token");
    }

    @Test
    void tokenFromStepIsMaskedInInputsErrorsAndDryRun() {
        fixture.httpServer.addRoute(
                "/token", request -> issueToken(", 'refresh_token': 'issued-token-refresh', 'user': 'ann'"));
        Path job = fixture.writeJob("""
                steps:
                  - {each: auth, post: SITE/token}
                  - {each: repo, list: [1, owner/a b]}
                  - {each: item, get: "SITE/item/${repo | raw}", headers: {Authorization: "Bearer ${auth.access_token}"}, save: {table: item, key: id, columns: auto}}
                """);
        fixture.httpServer.addRoute(
                "/item/owner", request -> StubHttpServer.Response.of(403, request.getHeader("Authorization")));

        RunSummary run = fixture.runJob(job);
        JsonNode dryRun = fixture.runCommand("try", job.toString(), "--json", "--show-response")
                .assertSuccess()
                .parseJson();

        assertThat(run.succeeded()).isEqualTo(2);
        assertThat(fixture.httpServer.getRequestTargets()).contains("/item/owner/a%20b");
        assertThat(fixture.queryRows("select t::text from fanout.tasks t") + " "
                        + fixture.getClient().getTask(3)
                        + fixture.getReportService().getTask(1, 3))
                .contains("ann", "the body starts: Bearer (masked)")
                .doesNotContain("issued-token");
        assertThat(dryRun.toString()).doesNotContain("issued-token");
        assertThat(dryRun.at("/steps/0/requests/0/response").asText()).contains("HTTP 200", "ann");
        assertThat(dryRun.at("/steps/2/save/rows").toString()).isEqualTo("[[\"1\"]]");
    }
}
