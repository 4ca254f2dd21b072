package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.testsupport.StubHttpServer;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests cancel and retry on a multi-process cluster, concurrently with child task creation and run completion. */
@Tag("slow")
class ConcurrentCancelAndRetryIT {
    private static final int GROUPS = 40;
    private static final int ITEMS = 10 * GROUPS;
    private static final String TREE_JOB = """
            steps:
              - {each: n, range: {from: 1, to: %d}}
              - {each: id, get: "SITE/group/${n}", rows: ".ids[]"}
              - each: item
                get: SITE/member/${id}
                save: {table: item, key: id, columns: {id: text}}
            """.formatted(GROUPS);

    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;
    private final Set<String> rejectedTargets = ConcurrentHashMap.newKeySet();

    /** Each group has ten members. The first request for every seventh group or member gets a non-retryable 404. */
    @BeforeEach
    void addTreeRoutes() {
        fixture.httpServer.addRoute("/group", request -> {
            int first = 10 * Integer.parseInt(request.getLastPathSegment()) - 9;
            return buildResponse(
                    request,
                    "{'ids': %s}"
                            .formatted(
                                    IntStream.range(first, first + 10).boxed().toList()));
        });
        fixture.httpServer.addRoute(
                "/member", request -> buildResponse(request, "{'id': '" + request.getLastPathSegment() + "'}"));
    }

    private StubHttpServer.Response buildResponse(StubHttpServer.RecordedRequest request, String json)
            throws InterruptedException {
        Thread.sleep(50);
        return Integer.parseInt(request.getLastPathSegment()) % 7 == 0 && rejectedTargets.add(request.target())
                ? StubHttpServer.Response.of(404, "not yet")
                : StubHttpServer.Response.ofJson(json);
    }

    @Test
    void retryConcurrentWithRunCompletionRerunsOnlyDeadTasks() {
        long run = scenario.defineJob(ITEMS, TREE_JOB)
                .startProcesses(2)
                .startRun()
                .getRun()
                .id();
        JobDefinition job = JobFileParser.load(scenario.getJobFile());

        FanoutTestExtension.waitUntilAsserted(() -> {
            try {
                fixture.getRuntime().createLifecycleService().retryRun(run, job);
            } catch (BadInputException e) {
                assertThat(e).hasMessageContaining("only a failed run");
            }
            assertThat(scenario.getRun().state()).isEqualTo("succeeded");
        });

        assertThat(rejectedTargets).hasSize(GROUPS / 7 + ITEMS / 7);
        scenario.allowDuplicateRequests(rejectedTargets.size());
    }

    @Test
    void cancelDuringFanOutKeepsOnlySucceededResults() {
        // The last group's response blocks until after the cancel, so the run is still active when it is cancelled.
        CountDownLatch cancelled = new CountDownLatch(1);
        fixture.httpServer.addRoute("/group/" + GROUPS, request -> {
            cancelled.await();
            return StubHttpServer.Response.ofJson("{'ids': [0]}");
        });
        long run = scenario.defineJob(ITEMS, TREE_JOB)
                .startProcesses(2)
                .startRun()
                .awaitSucceededTasks(1)
                .getRun()
                .id();

        fixture.getClient().cancel(run);
        cancelled.countDown();

        scenario.getExpectedItems()
                .retainAll(new HashSet<>(
                        fixture.queryRows("select input ->> 'id' from fanout.tasks where state = 'succeeded'")));
    }
}
