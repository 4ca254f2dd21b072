package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests that HTTP steps send secrets only to their origin. */
class HttpSecretsIT {
    private static final String SECRET = "s3cr3t/t0ken+value=";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void crossOriginRequestOmitsConfiguredSettings() {
        StubHttpServer otherServer = fixture.closeAfterTest(new StubHttpServer()
                .addRoute(
                        "/",
                        request -> StubHttpServer.Response.ofJson("{'id': '" + request.getLastPathSegment() + "'}")));
        fixture.environment.put("TOKEN", SECRET);
        fixture.httpServer
                .addRoute(
                        "/away",
                        request -> StubHttpServer.Response.of(302, "")
                                .withHeader(
                                        "Location",
                                        otherServer.getUrl() + "/moved?keep=1&"
                                                + request.target().replaceFirst(".*\\?", "")))
                .addRoute(
                        "/near", request -> StubHttpServer.Response.of(301, "").withHeader("Location", "home"))
                .addRoute(
                        "/home",
                        request -> StubHttpServer.Response.ofJson("{'id': 'home'}")
                                .withHeader("Link", "<" + otherServer.getUrl() + "/next>; rel=\"next\""));

        RunSummary run = fixture.runJob("""
                http:
                  headers: {Authorization: "Bearer ${env.TOKEN}"}
                  query: {key: "${env.TOKEN}"}
                steps:
                  - {each: path, list: [away, near]}
                  - each: item
                    get: ${page}
                    headers: {X-Step: "yes"}
                    page: {first: "SITE/${path}", next: $response.links.next}
                    fields: {id: .id}
                    save: {table: item, key: id}
                """);

        assertThat(fixture.queryRows("select id from item"))
                .as("%s", fixture.listDeadTaskErrors(run))
                .containsExactlyInAnyOrder("moved", "home", "next");
        assertThat(fixture.httpServer.getRequests())
                .allMatch(request -> ("Bearer " + SECRET).equals(request.getHeader("Authorization"))
                        && request.getHeader("X-Step") != null);
        assertThat(otherServer.getRequestTargets()).containsExactlyInAnyOrder("/moved?keep=1", "/next");
        assertThat(otherServer.getRequests())
                .allMatch(request -> request.getHeader("Authorization") == null && request.getHeader("X-Step") == null);
    }

    @Test
    void secretsAppearOnlyInRequestsToOrigin() {
        fixture.environment.putAll(Map.of(
                "TOKEN", SECRET, "BASE", fixture.httpServer.getUrl() + "/private-path", "FANOUT_LOG_LEVEL", "debug"));
        fixture.httpServer.addRoute(
                "/private-path/list",
                request -> !SECRET.equals(request.getParameter("key"))
                        ? StubHttpServer.Response.of(401, "")
                        : request.getParameter("p") == null
                                ? StubHttpServer.Response.ofJson("{'id': 1}")
                                        .withHeader("Link", "<" + request.target() + "&p=2>; rel=next")
                                : StubHttpServer.Response.of(
                                        400,
                                        "bad " + request.target() + " " + request.getHeader("Authorization") + " "
                                                + SECRET.replace("/", "\\/")));
        Path job = fixture.writeJob("""
                steps:
                  - each: item
                    get: ${page}
                    query: {key: "${env.TOKEN}"}
                    headers: {Authorization: "Bearer ${env.TOKEN}"}
                    page: {first: "${env.BASE}/list", next: $response.links.next}
                    fields: {id: .id, url: $response.url}
                    save: {table: item, key: id}
                """);
        ChildProcess worker = fixture.startWorkerProcess(job);

        ChildProcess.Result run = fixture.runCommand("run", job.toString());
        ChildProcess.Result dryRun = fixture.runCommand("try", job.toString(), "--task", "2");

        assertThat(fixture.httpServer.getRequests())
                .hasSize(3)
                .allMatch(request -> SECRET.equals(request.getParameter("key")));
        assertThat(run.stdout()).contains("HTTP 400", "key=${env.TOKEN}", "Bearer ${env.TOKEN}");
        assertThat(dryRun.stdout()).contains("GET ${env.BASE}/list?key=${env.TOKEN}&p=2");
        String combinedOutput = String.join(
                "\n",
                run.stdout(),
                run.stderr(),
                dryRun.stdout(),
                dryRun.stderr(),
                worker.stop().stderr(),
                fixture.queryRows(
                                "select t::text from fanout.task t union all select i::text from item i union all select t::text from fanout.run_counter t")
                        .toString());
        assertThat(combinedOutput)
                .doesNotContain(
                        "s3cr3t",
                        "t0ken",
                        "private-path",
                        URI.create(fixture.getServers().database()).getUserInfo());
    }
}
