package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Job;
import dev.fanout.console.WebServer;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** Tests the console in Chromium, and saves screenshots of every page to {@code target/screenshots}. */
@Tag("slow")
class BrowserIT {
    private static final String TOKEN = "a-token-for-this-test";
    private static final String MARKUP =
            "<img src=x onerror=\"document.title='run'\"></pre><script>document.title='run'</script>站名";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private Browser browser;
    private WebServer server;
    private String baseUrl;

    @BeforeEach
    void startServerAndBrowser() throws IOException {
        server = fixture.closeAfterTest(new WebServer("127.0.0.1", 0, new Console(new TokenAuthenticator(TOKEN))));
        server.bindMonitoring(fixture.getRuntime());
        baseUrl = "http://127.0.0.1:" + server.getPort();
        browser = fixture.closeAfterTest(new Browser());
    }

    private Browser signIn() {
        browser.openPage(baseUrl + "/?token=" + TOKEN);
        return browser;
    }

    @Test
    void emptyPagesShowInstructionsAfterSignIn() throws IOException {
        browser.openPage(baseUrl);
        browser.fillField("token", "a guess")
                .clickElement("Sign in")
                .awaitText("not this console's token")
                .saveScreenshots("sign-in");
        browser.fillField("token", TOKEN)
                .clickElement("Sign in")
                .awaitText("No jobs yet")
                .saveScreenshots("empty-jobs");
        String example =
                String.valueOf(browser.driver.executeScript("return document.querySelector('pre').textContent"));
        browser.clickElement("Runs").awaitText("No runs yet").saveScreenshots("empty-runs");
        browser.clickElement("Workers").awaitText("fanout worker").saveScreenshots("empty-workers");

        browser.clickElement("Jobs");
        fixture.startScheduler();
        fixture.writeFile("jobs/squares.yaml", example.replace("squares", fixture.jobName));
        browser.awaitText("The job has not run yet")
                .clickElement(fixture.jobName)
                .awaitText("Definition")
                .saveScreenshots("empty-job");
        browser.clickElement("Run now")
                .awaitText("succeeded", "needed no tasks")
                .saveScreenshots("empty-run");
        assertThat(fixture.countRows("square where square::integer = n::integer * n::integer"))
                .isEqualTo(10);

        browser.openPage(baseUrl + "/runs/7");
        browser.awaitText("unknown run 7").saveScreenshots("not-found");
        browser.clickElement("Go to the jobs").awaitText(fixture.jobName);
        Files.delete(fixture.getDirectory().resolve("jobs/squares.yaml"));
        browser.clickElement(fixture.jobName)
                .awaitText("The job file was removed")
                .saveScreenshots("removed-job");
        browser.clickElement("Delete").driver.switchTo().alert().accept();
        browser.awaitText("No jobs yet");
        server.close();
        browser.awaitText("Fanout is not responding");
    }

    @Test
    void operatorMonitorsPausesRetriesReplaysAndCancelsRun() throws IOException {
        AtomicBoolean isBroken = new AtomicBoolean(true);
        // Blocking the last item's response keeps the run active regardless of browser speed.
        AtomicReference<CountDownLatch> lastItem = new AtomicReference<>(new CountDownLatch(1));
        fixture.httpServer.addRoute("/item", request -> {
            if (request.getLastPathSegment().equals("1199")) {
                lastItem.get().await();
            }
            Thread.sleep(200);
            return isBroken.get() && request.getLastPathSegment().endsWith("00")
                    ? StubHttpServer.Response.of(404, "no such item")
                    : StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}");
        });
        fixture.writeJob(
                "timeout: 10m\nschedule: \"0 3 1 1 *\"\n" + FanoutTestExtension.buildFetchSteps("item", 1_200));
        fixture.writeFile("jobs/broken.yaml", "name: broken\nstepz: []");
        fixture.startScheduler();
        fixture.startWorker();
        fixture.startWorker();
        fixture.awaitMembers(fixture.jobName, 2);

        signIn().awaitText("did you mean steps?")
                .clickElement(fixture.jobName)
                .clickElement("Run now")
                .awaitText("running", "Failures")
                .saveScreenshots("run");
        browser.clickElement("Jobs").awaitText("draining", "Lag up to").saveScreenshots("jobs");
        browser.clickElement(fixture.jobName)
                .clickElement("Pause")
                .awaitText("paused", "Resume")
                .saveScreenshots("job");
        browser.clickElement("Resume")
                .clickElement("Workers")
                .awaitText("of 10", fixture.jobName)
                .saveScreenshots("workers");
        lastItem.get().countDown();
        browser.clickElement("Runs").clickElement("Run 1").awaitText("failed", "12 tasks of step item");
        browser.clickElement("Next page").awaitText("First page").clickElement("dead");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(browser.countElements("#tasks tbody tr")).isEqualTo(12));
        browser.clickElement("such as task")
                .awaitText("HTTP 404", "\"n\" : 100")
                .saveScreenshots("task");

        isBroken.set(false);
        browser.clickElement("Run 1").clickElement("Retry 12 tasks").awaitText("1,200 of 1,200 tasks");
        browser.clickElement(fixture.jobName)
                .clickElement("Replay")
                .fillField("since", "yesterday")
                .clickElement("Preview")
                .awaitText("is not a time");
        browser.fillField("since", "1h")
                .clickElement("Preview")
                .awaitText("This would run 1,200 tasks again")
                .saveScreenshots("replay");
        assertThat(browser.fillField("since", "2h").countElements("#confirm"))
                .as("confirmations after an edit")
                .isZero();
        browser.clickElement("Preview").awaitText("This would run 1,200 tasks again");
        assertThat(fixture.countRows("fanout.runs")).isOne();
        lastItem.set(new CountDownLatch(1));
        browser.clickElement("Replay 1,200 tasks").awaitText("Run 2", "running").clickElement("Cancel run");
        browser.driver.switchTo().alert().accept();
        browser.awaitText("cancelled").clickElement("Runs").awaitText("Run 2").saveScreenshots("runs");
    }

    @Test
    void pagesEscapeHtmlRedactSecretsAndSupportKeyboardNavigation() {
        fixture.environment.put("KEY", "s3cret/key+1");
        fixture.httpServer.addRoute(
                "/list",
                request -> StubHttpServer.Response.of(
                        200, Json.write(Json.createObject().put("name", MARKUP))));
        fixture.httpServer.addRoute(
                "/echo",
                request ->
                        StubHttpServer.Response.of(400, MARKUP + request.getParameter("key") + " " + request.target()));
        fixture.runJob(
                "# " + MARKUP
                        + "\nsteps: [{each: a, get: SITE/list}, {each: b, post: SITE/echo, query: {key: '${env.KEY}'}, json: '${a}'}]");

        signIn();
        for (String path : List.of("/jobs/" + fixture.jobName, "/runs/1/tasks/2", "/runs/1")) {
            browser.openPage(baseUrl + path);
            assertThat(browser.getPageText())
                    .contains("<img src=x", "站名", "${env.KEY}")
                    .doesNotContain("s3cret");
            assertThat(browser.countElements("img, body script")).isZero();
            assertThat(browser.driver.getTitle()).isNotEqualTo("run");
        }
        assertThat(
                        browser.driver.executeScript(
                                "return performance.getEntriesByType('resource').filter(it => !it.name.startsWith(origin)).length"))
                .isEqualTo(0L);

        FanoutTestExtension.waitUntilAsserted(() -> {
            new Actions(browser.driver).sendKeys(Keys.TAB).perform();
            assertThat(browser.driver.executeScript("return document.activeElement.textContent"))
                    .isEqualTo("Dismiss");
        });
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(3),
                () -> assertThat(browser.driver.executeScript("return document.activeElement.textContent"))
                        .as("the focus, as the page refreshes")
                        .isEqualTo("Dismiss"));
        new Actions(browser.driver).keyDown(Keys.ENTER).perform();
        browser.driver.switchTo().alert().accept();
        browser.awaitText("dismissed");
    }

    @Test
    void crossSiteFormSubmissionIsRejected() {
        fixture.runJob("steps: [{each: n, list: [1]}]");
        signIn();
        fixture.httpServer.addRoute(
                "/page",
                request -> StubHttpServer.Response.of(
                                200,
                                "<form method=post action=" + baseUrl + "/jobs/" + fixture.jobName
                                        + "/pause><button>Win</button></form>")
                        .withHeader("Content-Type", "text/html"));

        browser.openPage(fixture.httpServer.getUrl() + "/page");
        browser.clickElement("Win").awaitText("Not found");

        assertThat(fixture.getReportService().getJobSummary(fixture.jobName).paused())
                .isFalse();
    }

    @Test
    void figuresUpdateWhileTextIsSelected() {
        long run = fixture.getClient().start(fixture.writeJob("steps: [{each: a, java: absent}]"));
        signIn().openPage(baseUrl + "/runs/" + run);
        browser.driver.executeScript("getSelection().selectAllChildren(document.querySelector('h1 a'))");

        fixture.getClient().cancel(run);

        browser.awaitText("cancelled", "took");
        assertThat(browser.driver.executeScript("return getSelection().toString()"))
                .isEqualTo(fixture.jobName);
    }

    @Test
    void signInOpensRequestedPageAndSignOutEndsSession() {
        fixture.runJob("steps: [{each: n, list: [1]}]");
        browser.openPage(baseUrl + "/runs/1?state=dead");

        browser.fillField("token", TOKEN).clickElement("Sign in").awaitText("No task is dead");

        browser.clickElement("Sign out").awaitText("enter the token");
        browser.openPage(baseUrl + "/runs/1");
        browser.awaitText("enter the token");
    }

    @Test
    void otherPortReceivesNoCredential() {
        fixture.httpServer.addRoute(
                "/page",
                request -> StubHttpServer.Response.of(200, "<p>other").withHeader("Content-Type", "text/html"));
        signIn().awaitText("No jobs yet");

        browser.openPage(fixture.httpServer.getUrl() + "/page");

        assertThat(fixture.httpServer.getRequests("/page").get(0).getHeader("Cookie"))
                .isNull();
        assertThat(browser.driver.executeScript("return localStorage.length")).isEqualTo(0L);
    }

    @Test
    void backReturnsToReplayPreview() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 2));
        signIn().clickElement(fixture.jobName)
                .clickElement("Replay")
                .fillField("since", "1h")
                .clickElement("Preview")
                .clickElement("Replay 2 tasks")
                .awaitText("Run 2");

        browser.driver.navigate().back();

        browser.awaitText("This would run 2 tasks again");
    }

    @Test
    void taskIsEnqueuedFoundAndRetried() throws IOException {
        fixture.startJob(Job.queue(fixture.jobName, String.class)
                .handler((text, task) -> {
                    throw new IOException(text);
                })
                .attempts(1));
        signIn().openPage(baseUrl + "/jobs/" + fixture.jobName)
                .clickElement("Enqueue")
                .awaitText("Payload, as JSON");
        browser.fillField("payload", "{")
                .fillField("key", "a")
                .fillField("delay", "1d")
                .clickElement("Enqueue task")
                .awaitText("not valid JSON")
                .saveScreenshots("enqueue");
        browser.fillField("payload", Json.write(Json.toTree(MARKUP)))
                .clickElement("Enqueue task")
                .awaitText("scheduled");
        browser.clickElement(fixture.jobName).awaitText("Next scheduled tasks").saveScreenshots("queue-job");

        browser.fillField("key", "a")
                .clickElement("Find task")
                .clickElement("Run now")
                .awaitText("Failed attempts", "BrowserIT.java", MARKUP)
                .saveScreenshots("failed-task");

        browser.clickElement("Run 1")
                .awaitText("Retry 1 task")
                .fillField("where", "$payload == 1")
                .clickElement("Search")
                .awaitText("No task matches")
                .saveScreenshots("queue-run");
        assertThat(browser.driver.getTitle()).isNotEqualTo("run");
    }

    @Test
    void operatorRunsWithParametersAndBackfills() throws IOException {
        fixture.httpServer.addRoute(
                "/item",
                request ->
                        StubHttpServer.Response.of(request.getLastPathSegment().equals("2-3") ? 404 : 200, ""));
        fixture.writeJob("""
                schedule: "0 3 1 1 *"
                params:
                  region: {type: string, default: all, description: The sales region}
                  line_count: {type: integer, default: 1}
                steps:
                  - {each: line, range: {from: 1, to: "${params.line_count}"}}
                  - {each: seq, range: {from: 1, to: 3}}
                  - {each: stop, post: "SITE/item/${line}-${seq}"}
                  - {each: map, from: line, post: "SITE/item/${line}"}
                  - {each: summary, after: line, sql: "select ${line}"}
                """);
        fixture.startScheduler();
        fixture.startWorker();

        signIn().clickElement(fixture.jobName)
                .clickElement("Run now")
                .fillField("param.region", MARKUP)
                .fillField("param.line_count", "three")
                .clickElement("Start run")
                .awaitText("must be a whole number")
                .saveScreenshots("start");
        browser.fillField("param.line_count", "3")
                .clickElement("Start run")
                .awaitText("failed", "fan-in, 1 waiting", "1 of 4", "<img src=x")
                .saveScreenshots("fan-in");
        assertThat(browser.driver.getTitle()).isNotEqualTo("run");

        browser.clickElement(fixture.jobName)
                .clickElement("Pause")
                .awaitText("Resume")
                .clickElement("Backfill")
                .fillField("from", "2020-01-01")
                .fillField("to", "2024-01-01")
                .clickElement("Preview")
                .awaitText("Start 5 runs")
                .saveScreenshots("backfill-preview");
        browser.clickElement("Start 5 runs").awaitText("2 running, 3 waiting").saveScreenshots("backfill");
        browser.clickElement("Run 2").awaitText("paused").saveScreenshots("paused-run");
        browser.clickElement("Resume")
                .clickElement(fixture.jobName)
                .clickElement("Backfill")
                .awaitText("Latest backfill: 5 succeeded");
    }

    @Test
    void stalledJobShowsItsCause() throws IOException {
        fixture.startWorker();
        fixture.getClient().start(fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 1)));

        signIn().awaitText("stalled", "scheduler").saveScreenshots("stalled-jobs");
        browser.clickElement(fixture.jobName)
                .awaitText("Definition", "stalled", "scheduler")
                .saveScreenshots("stalled-job");
        browser.clickElement("Run 1").awaitText("Stalled", "scheduler").saveScreenshots("stalled-run");
    }
}
