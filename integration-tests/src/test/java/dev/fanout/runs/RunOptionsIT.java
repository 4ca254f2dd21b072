package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Job;
import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import dev.fanout.testsupport.StubHttpServer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests parameters, overridden times and tolerated failures. */
class RunOptionsIT {
    private static final String JOB = """
                schedule: "0 3 * * *"
                zone: Asia/Shanghai
                params: {region: {type: string, default: all}}
                steps:
                  - {each: region, sql: "select ${params.region}::text as name"}
                  - {each: call, post: "SITE/report/${params.region}", query: {name: "${region.name}", since: "${run.previous}", until: "${run.time}"}}
                on_success: [{each: hook, post: "SITE/hook", query: {region: "${params.region}"}}]
                """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private Path file;

    @BeforeEach
    void defineJob() {
        fixture.httpServer.addRoute("/", request -> StubHttpServer.Response.ofJson("{}"));
        file = fixture.writeJob(JOB);
        fixture.getRuntime().createJobRegistry().registerDefinition(JobFileParser.load(file), file);
        fixture.startWorker();
    }

    private RunSummary runWithOptions(RunOptions options) {
        return fixture.awaitRun(fixture.getClient().start(fixture.jobName, options));
    }

    private List<String> listParameterValues(String path, String name) {
        return fixture.httpServer.getRequests(path).stream()
                .map(request -> request.getParameter(name))
                .toList();
    }

    @Test
    void parameterStaysDataInStatementUrlHookAndReplay() {
        String region = "a/b?c&d'); drop table x; --${env.HOME}站";
        runWithOptions(RunOptions.create().withParam("region", region));
        fixture.awaitRun(fixture.getClient()
                .replay(fixture.jobName, Instant.EPOCH, Instant.now().plusSeconds(60))
                .orElseThrow());

        assertThat(listParameterValues("/report", "name")).containsExactly(region, region);
        assertThat(fixture.httpServer.getRequestTargets())
                .filteredOn(target -> target.contains("/report/a%2Fb%3Fc"))
                .hasSize(2);
        assertThat(listParameterValues("/hook", "region")).containsExactly(region);
    }

    @Test
    void onlyCompleteRunBecomesPrevious() {
        Instant past = Instant.parse("2024-01-30T00:00:00Z");
        runWithOptions(RunOptions.create().withParam("region", "north"));
        runWithOptions(RunOptions.create().withTime(past).withFullRefresh());
        runWithOptions(RunOptions.create().withPrevious(past));
        RunSummary complete = runWithOptions(RunOptions.create().withParam("region", "all"));
        RunSummary fullRefresh = runWithOptions(RunOptions.create().withFullRefresh());
        runWithOptions(RunOptions.create());

        assertThat(listParameterValues("/report", "since"))
                .containsExactly(
                        null,
                        null,
                        past.toString(),
                        null,
                        null,
                        fullRefresh.scheduledFor().toString());
        assertThat(fixture.queryRows("select min(id) from fanout.run where parent_id is null and not has_overrides"))
                .containsExactly(String.valueOf(complete.id()));
        assertThat(fixture.httpServer.getRequests("/hook")).hasSize(6);
    }

    @Test
    void commandRunsKnownJobForFireTimeOfDate() {
        fixture.runCommand("run", fixture.jobName, "--time", "2024-01-30", "-p", "region=a=b")
                .assertSuccess();

        assertThat(Stream.of("name", "since", "until").flatMap(name -> listParameterValues("/report", name).stream()))
                .containsExactly("a=b", "2024-01-28T19:00:00Z", "2024-01-29T19:00:00Z");
    }

    @Test
    void unknownParameterStartsNothing() {
        fixture.runCommand("run", file.toString(), "-p", "regoin=north").assertFailure(2, "did you mean region?");
        assertThatThrownBy(() -> runWithOptions(RunOptions.create().withParam("region", 7)))
                .hasMessageContaining("region must be text");

        assertThat(fixture.countRows("fanout.runs")).isZero();
    }

    @Test
    void activeRunIsJoinedOnlyWithSameOptions() {
        List<Long> ids = Stream.of("north", "south", "north")
                .map(region -> fixture.getClient()
                        .start(fixture.jobName, RunOptions.create().withParam("region", region)))
                .toList();

        assertThat(ids).containsExactly(1L, 2L, 1L);
    }

    @Test
    void retryOfToleratedTaskCoversItsOriginalWindow() {
        AtomicBoolean isBroken = new AtomicBoolean(true);
        fixture.httpServer.addRoute(
                "/item",
                request -> StubHttpServer.Response.of(
                        isBroken.get() && request.getLastPathSegment().equals("2") ? 404 : 200, ""));
        fixture.writeJob("""
                tolerate: 1
                steps:
                  - {each: n, list: [1, 2]}
                  - {each: call, post: "SITE/item/${n}", query: {since: "${run.previous}"}}
                """);
        RunSummary tolerated = fixture.runJob(file);
        assertThat(tolerated).extracting(RunSummary::state, RunSummary::dead).containsExactly("succeeded", 1L);
        isBroken.set(false);
        fixture.runJob(file);
        assertThat(fixture.getReportService().getRunHealth(fixture.jobName).deadTasks())
                .isOne();

        fixture.getClient().retry(tolerated.id());

        assertThat(fixture.awaitRun(tolerated.id()))
                .extracting(RunSummary::state, RunSummary::dead)
                .containsExactly("succeeded", 0L);
        assertThat(listParameterValues("/item/2", "since"))
                .containsExactly(null, tolerated.scheduledFor().toString(), null);
    }

    @Test
    void javaJobReadsItsParameters() {
        List<JsonNode> params = new CopyOnWriteArrayList<>();
        fixture.startJob(Job.manual(fixture.jobName + "-java")
                .param("day", LocalDate.class)
                .param("ids", List.class, List.of(1, 2))
                .tolerate("1%")
                .fanOut("row", String.class, task -> {
                    params.add(task.params());
                    return List.of();
                }));

        fixture.awaitRun(fixture.getClient()
                .start(fixture.jobName + "-java", RunOptions.create().withParam("day", LocalDate.of(2024, 1, 30))));

        assertThat(params).containsExactly(Json.parseStored("{\"day\": \"2024-01-30\", \"ids\": [1, 2]}"));
    }
}
