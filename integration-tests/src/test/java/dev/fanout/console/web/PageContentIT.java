package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.console.WebServer;
import dev.fanout.fixture.FanoutTestExtension;
import java.io.IOException;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests that the console's pages describe a job's state truthfully. */
class PageContentIT {
    private static final String TOKEN = "a-token-for-this-test";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private String baseUrl;

    @BeforeEach
    void startServer() throws IOException {
        WebServer server =
                fixture.closeAfterTest(new WebServer("127.0.0.1", 0, new Console(new TokenAuthenticator(TOKEN))));
        server.bindMonitoring(fixture.getRuntime());
        baseUrl = "http://127.0.0.1:" + server.getPort();
        fixture.httpServer.addDelayedRoute("/item/1", 0);
    }

    private Document fetchPage(String path) throws IOException {
        return Jsoup.connect(baseUrl + path)
                .header("Authorization", "Bearer " + TOKEN)
                .ignoreHttpErrors(true)
                .get();
    }

    @Test
    void runOfPausedJobIsShownAsPaused() throws IOException {
        fixture.getClient().start(fixture.writeJob("steps: [{each: a, java: absent}]"));

        fixture.getClient().pause(fixture.jobName);

        assertThat(fetchPage("/runs/1").select("#summary").text())
                .contains("paused", "Resume")
                .doesNotContain("running");
        assertThat(fetchPage("/runs").select("tbody .badge").text()).isEqualTo("paused");
        assertThat(fetchPage("/").select(".card").text()).doesNotContain("running");
    }

    @Test
    void cardKeepsFailedRunAfterReplay() throws IOException {
        fixture.runJob("partitions: 1\n" + FanoutTestExtension.buildFetchSteps("item", 3));

        fixture.awaitRun(fixture.getClient().replay(fixture.jobName, 0, 0, 1).orElseThrow());

        assertThat(fetchPage("/").select(".card").text()).contains("Run 1 failed", "2 dead tasks");
    }

    @Test
    void replayPreviewShowsResolvedTimesInJobZone() throws IOException {
        fixture.runJob("zone: Asia/Shanghai\n" + FanoutTestExtension.buildFetchSteps("item", 1));

        Document page = fetchPage("/jobs/" + fixture.jobName + "/replay?since=2024-01-31+08:00:00Z&until=now");

        assertThat(page.text()).contains("Asia/Shanghai", "2024-01-31 16:00:00+08:00", "This would run 1 task again");
    }

    @Test
    void replayFormAcceptsOffsetAsConsolePrintsIt() throws IOException {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));

        Document page = fetchPage("/jobs/" + fixture.jobName + "/replay?from_offset=0&to_offset=1,000");

        assertThat(page.select("[role=alert]").text()).contains("out of range");
    }

    @Test
    void failedRunShowsLoadErrorOfItsJobFile() throws IOException {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 2));
        fixture.startScheduler();

        fixture.writeJob("stepz: []");

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fetchPage("/runs/1").text()).contains("last valid definition", "unknown key stepz"));
        assertThat(fixture.runCommand("retry", "1").stderr()).contains("last valid definition", "unknown key stepz");
    }

    @Test
    void hookRunLinksToItsCause() throws IOException {
        fixture.runJob("steps: [{each: n, list: [1]}]\non_success: [{each: n, list: [1]}]");

        assertThat(fetchPage("/runs/2").select("#summary a[href=/runs/1]")).hasSize(1);
    }

    @Test
    void timeoutNamesRequestWithoutItsSecret() throws IOException {
        fixture.environment.put("KEY", "s3cret-key");
        fixture.httpServer.addDelayedRoute("/slow", 600_000);

        fixture.runJob("attempts: 1\ntimeout: 3s\nsteps: [{each: a, post: \"SITE/slow/1?key=${env.KEY}\"}]");

        assertThat(fetchPage("/runs/1").text()).contains("/slow/1?key=${env.KEY}: timed out after 3s");
    }

    @Test
    void durationExcludesTimeBeforeRetry() throws IOException {
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 2));
        fixture.queryRows(
                "update fanout.run set started_at = started_at - interval '2 days', finished_at = finished_at - interval '2 days'");

        fixture.getClient().retry(1);
        fixture.awaitRun(1);

        assertThat(fetchPage("/runs/1").text()).contains("took").doesNotContain("took 2d");
    }
}
