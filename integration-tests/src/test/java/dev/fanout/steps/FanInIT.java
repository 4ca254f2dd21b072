package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Job;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import dev.fanout.producer.Client;
import dev.fanout.store.report.FanInQueries;
import dev.fanout.testsupport.StubHttpServer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests {@code after}, {@code from} and {@code batch} on real workers. */
class FanInIT {
    private static final String CUSTOMER_STEPS = """
                steps:
                  - {each: customer, list: [0, 1, 3]}
                  - each: invoice
                    get: SITE/invoices/${customer}?page=${page}
                    page: {first: 1, next: .next}
                    rows: .ids[]
                  - each: detail
                    get: SITE/detail/${invoice}
                    save: {table: detail, key: id, columns: {id: text}}
                  - each: contact
                    from: customer
                    range: {from: 1, to: "${customer}"}
                  - each: call
                    get: SITE/detail/${customer}-contact${contact}
                    save: {table: detail, key: id, columns: {id: text}}
                  - each: summary
                    after: customer
                    on_dead: %s
                    sql: |
                      insert into summary select ${customer}, count(*), ${children.total}, ${children.dead}
                      from detail where id like ${customer}::text || '-%%'
                """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final AtomicBoolean isBroken = new AtomicBoolean();

    /** Customer N has N pages of two invoices, and N contacts. */
    @BeforeEach
    void createSite() {
        fixture.queryRows("create table summary (customer integer, row_count integer, total integer, dead integer)");
        fixture.httpServer
                .addRoute("/invoices", request -> {
                    int customer = Integer.parseInt(request.getLastPathSegment());
                    int page = Integer.parseInt(request.getParameter("page"));
                    return StubHttpServer.Response.ofJson(
                            customer == 0
                                    ? "{'ids': []}"
                                    : "{'ids': ['%1$d-%2$da', '%1$d-%2$db'], 'next': %3$s}"
                                            .formatted(customer, page, page < customer ? page + 1 : null));
                })
                .addRoute(
                        "/detail",
                        request -> isBroken.get()
                                        && request.getLastPathSegment().equals("3-3b")
                                ? StubHttpServer.Response.of(404, "")
                                : StubHttpServer.Response.ofJson("{'id': '" + request.getLastPathSegment() + "'}"));
    }

    private List<String> listSummaries() {
        return fixture.queryRows("select * from summary order by customer");
    }

    @Test
    void fanInWaitsForAllBranchesAndPages() {
        assertThat(fixture.runJob(CUSTOMER_STEPS.formatted("wait")).hasSucceeded())
                .isTrue();

        assertThat(listSummaries()).containsExactly("0|0|1|0", "1|3|4|0", "3|9|12|0");
    }

    @Test
    void deadTaskBlocksOnlyItsParentUntilRetry() {
        isBroken.set(true);
        RunSummary run = fixture.runJob(CUSTOMER_STEPS.formatted("wait"));
        assertThat(run.state()).isEqualTo("failed");
        assertThat(listSummaries()).containsExactly("0|0|1|0", "1|3|4|0");
        assertThat(fixture.getReportService().getRunReport(run.id(), null, 1).blockedFanIns())
                .containsExactly(new FanInQueries.BlockedFanIn(
                        "summary", Json.createObject().put("customer", 3), 12, 1, 0));

        isBroken.set(false);
        fixture.getClient().retry(run.id());

        assertThat(fixture.awaitRun(run.id()).hasSucceeded()).isTrue();
        assertThat(listSummaries()).containsExactly("0|0|1|0", "1|3|4|0", "3|9|12|0");
    }

    @Test
    void fanInThatContinuedOnDeadTaskDoesNotRunAgainAfterRetry() {
        isBroken.set(true);
        long runId = fixture.runJob(CUSTOMER_STEPS.formatted("continue")).id();

        isBroken.set(false);
        fixture.getClient().retry(runId);

        assertThat(fixture.awaitRun(runId).hasSucceeded()).isTrue();
        assertThat(listSummaries()).containsExactly("0|0|1|0", "1|3|4|0", "3|8|12|1");
    }

    @Test
    void replayRepeatsFanInTaskAndCreatesNone() {
        long taskCount = fixture.runJob(CUSTOMER_STEPS.formatted("wait")).total();

        RunSummary replay = fixture.awaitRun(fixture.getClient()
                .replay(fixture.jobName, Instant.EPOCH, Instant.now().plusSeconds(60))
                .orElseThrow());

        assertThat(replay.succeeded()).isEqualTo(taskCount);
        assertThat(fixture.countRows("summary")).isEqualTo(6);
        assertThat(fixture.countRows("fanout.fan_in")).isZero();
    }

    @Test
    void batchGroupsRowsOfStatementListAndFile() {
        fixture.writeFile("jobs/ids.csv", "Id\n1\n2\n3\n");
        fixture.httpServer.addRoute("/bulk", request -> StubHttpServer.Response.ofJson("{}"));

        fixture.runJob("""
                steps:
                  - {each: once, list: [1]}
                  - {each: a, sql: "select generate_series(1, 5) as id", fields: {index: $index}, batch: 2}
                  - {each: post_a, post: "SITE/bulk/a${a | map(.index) | join(\\"-\\")}"}
                  - {each: b, from: once, list: [1, 2, 3, 4], batch: 2}
                  - {each: post_b, post: "SITE/bulk/b${b | join(\\"-\\")}"}
                  - {each: c, from: once, file: ids.csv, batch: 5}
                  - {each: post_c, post: "SITE/bulk/c${c | map(.id) | join(\\"-\\")}"}
                """);

        assertThat(fixture.httpServer.getRequests())
                .map(StubHttpServer.RecordedRequest::getLastPathSegment)
                .containsExactlyInAnyOrder("a1-2", "a3-4", "a5", "b1-2", "b3-4", "c1-2-3");
    }

    @Test
    void javaQueueHasBranchesBatchesAndFanIn() {
        List<String> events = new CopyOnWriteArrayList<>();
        Client client = fixture.startJob(Job.queue(fixture.jobName, String.class)
                .fanOut("order", String.class, (name, task) -> List.of(name))
                .fanOut("items", Integer.class, (order, task) -> List.of(1, 2, 3))
                .batch(2)
                .process(
                        "pack",
                        (items, task) -> events.add("pack "
                                + items.stream()
                                        .mapToInt(Integer::intValue)
                                        .boxed()
                                        .toList()))
                .from("order", String.class)
                .process("bill", (order, task) -> events.add("bill " + order))
                .after(
                        "order",
                        String.class,
                        (order, task) -> events.add(
                                "ship " + order + " after " + task.children().succeeded())));

        client.enqueue(fixture.jobName, "x");
        fixture.testKit.awaitIdle();

        assertThat(events)
                .containsExactlyInAnyOrder("pack [1, 2]", "pack [3]", "bill x", "ship x after 4")
                .endsWith("ship x after 4");
    }

    @Test
    void tryFollowsOneRowThroughEveryBranch() {
        fixture.queryRows("create table detail (id text primary key)");
        Path file = fixture.writeJob("params: {first: {type: integer}}\n"
                + CUSTOMER_STEPS.formatted("wait").replace("[0, 1, 3]", "$params.first"));

        assertThat(fixture.runCommand("try", file.toString(), "-p", "first=1")
                        .assertSuccess()
                        .stdout())
                .containsSubsequence(
                        "step detail",
                        "1-1a",
                        "step call",
                        "1-contact1",
                        "step summary, after customer",
                        "Nothing was stored");
    }
}
