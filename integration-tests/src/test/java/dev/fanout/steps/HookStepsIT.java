package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the steps of {@code on_success} and {@code on_failure}. */
class HookStepsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    /** Fetches {@code taskCount} items under {@code path}, in a job that has both hooks. */
    private RunSummary runJobWithHooks(String path, int taskCount) {
        fixture.queryRows("create table ending (state text, succeeded integer)");
        fixture.httpServer
                .addRoute("/hook", request -> StubHttpServer.Response.of(200, "ok"))
                .addRoute(
                        "/item",
                        request -> request.getLastPathSegment().equals("2")
                                ? StubHttpServer.Response.of(404, "")
                                : StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}"))
                .addRoute("/locked", request -> StubHttpServer.Response.of(401, "bad token"));
        String hooks = """
                    skip: 404
                    abort: [401, .fatal]
                on_success:
                  - {each: noted, sql: "insert into ending values (${run.state}, ${run.succeeded})"}
                on_failure:
                  - each: told
                    post: SITE/hook
                    json: {run: "${run.id}", why: "${run.error}"}
                """;
        return fixture.runJob(FanoutTestExtension.buildFetchSteps(path, taskCount) + hooks);
    }

    @Test
    void successHookRunsOnceWithTaskCounts() {
        RunSummary succeededRun = runJobWithHooks("item", 3);

        assertThat(List.of(succeededRun.succeeded(), succeededRun.skipped())).containsExactly(2L, 1L);
        assertThat(fixture.queryRows("select * from ending")).containsExactly("succeeded|2");
        assertThat(fixture.httpServer.getRequests("/hook")).isEmpty();
        assertThat(fixture.queryRows("select cause, state from fanout.runs order by id"))
                .containsExactly("manual|succeeded", "on_success|succeeded");
    }

    @Test
    void abortedRunTriggersFailureHookOnce() {
        RunSummary aborted = runJobWithHooks("locked", 5_000);

        assertThat(aborted.error()).contains("abort", "HTTP 401", "bad token");
        assertThat(aborted.pending()).isZero();
        assertThat(aborted.cancelled()).isPositive().isEqualTo(5_000 - aborted.dead());
        assertThat(fixture.httpServer.getRequests("/hook"))
                .singleElement()
                .extracting(StubHttpServer.RecordedRequest::body)
                .asString()
                .startsWith("{\"run\":" + aborted.id() + ",\"why\":\"abort");
        assertThat(fixture.queryRows("select * from ending")).isEmpty();
        assertThat(fixture.queryRows("select cause, state from fanout.runs order by id"))
                .containsExactly("manual|failed", "on_failure|succeeded");
    }

    @Test
    void hookThatFailedPlanningCanBeRetried() {
        String yaml = "steps: [{each: n, list: [1]}]\non_success: [{each: once, sql: insert into ending values (1)}]";
        RunSummary hook = fixture.awaitRun(fixture.runJob(yaml).id() + 1);
        assertThat(hook.error()).contains("ending");
        assertThat(hook.canBeRetried()).isTrue();

        fixture.queryRows("create table ending (n integer)");
        fixture.getRuntime().createLifecycleService().retryRun(hook.id(), JobFileParser.load(fixture.writeJob(yaml)));

        assertThat(fixture.awaitRun(hook.id()).canBeRetried()).isFalse();
        assertThat(fixture.countRows("ending")).isOne();
    }
}
