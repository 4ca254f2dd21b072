package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RowCounts;
import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests row counts, {@code missing} and {@code min_rows}. */
class SyncIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final Map<String, StubHttpServer.Response> responsesByTarget = new ConcurrentHashMap<>();

    @BeforeEach
    void serveLists() {
        fixture.httpServer.addRoute(
                "/list",
                request -> responsesByTarget.getOrDefault(request.target(), StubHttpServer.Response.of(404, "")));
        setList("a", 1, 2, 3, 4, 5);
        setList("b", 6, 7, 8, 9, 10);
    }

    private void setList(String name, int... ids) {
        responsesByTarget.put(
                "/list/" + name,
                StubHttpServer.Response.ofJson("{'items': "
                        + IntStream.of(ids)
                                .mapToObj(id -> "{'id': " + id + ", 'name': 'n'}")
                                .toList() + "}"));
    }

    private static String buildJob(String saveKeys) {
        return """
                params: {unused: {type: integer, default: 1}}
                tolerate: 1
                steps:
                  - {each: list, list: [a, b]}
                  - each: item
                    get: SITE/list/${list}?page=${page}
                    page: {next: .next}
                    skip: 410
                    rows: .items[]
                    save: {table: item, key: id, columns: {id: integer, name: text}, %s}
                """.formatted(saveKeys);
    }

    private RowCounts runAndCount(String yaml) {
        RunSummary run = fixture.runJob(yaml);
        assertThat(run.state())
                .as("%s %s", run.error(), fixture.listDeadTaskErrors(run))
                .isEqualTo("succeeded");
        return run.tables().get("item");
    }

    private List<String> listIds() {
        return fixture.queryRows("select id from item order by id");
    }

    @Test
    void unchangedRowIsNotRewritten() {
        String job =
                "steps: [{each: item, list: [%s], save: {table: item, key: id, columns: {id: integer, price: numeric, raw: json}}}]";
        assertThat(runAndCount(job.formatted("{id: 1, price: 1.0, raw: [1]}, {id: 2, price: 1.0}")))
                .isEqualTo(new RowCounts(2, 0, 0, 0, null));
        List<String> version = fixture.queryRows("select xmin::text, ctid::text from item where id = 1");

        RowCounts counts = runAndCount(job.formatted("{id: 1, price: 1.0, raw: [1]}, {id: 2, price: 1.00}, {id: 3}"));

        assertThat(counts).isEqualTo(new RowCounts(1, 1, 1, 0, null));
        assertThat(fixture.queryRows("select xmin::text, ctid::text from item where id = 1"))
                .isEqualTo(version);
    }

    @ParameterizedTest
    @ValueSource(strings = {"list: '{id: $n}'", "get: 'SITE/item/${n}'"})
    void wrongKeyShowsAsUpdatesInFirstRun(String source) {
        fixture.httpServer.addDelayedRoute("/item", 0);

        assertThat(runAndCount(
                        "steps: [{each: n, range: {from: 1, to: 100}}, {each: item, %s, fields: {k: .id %% 20, id: .id}, save: {table: item, key: k}}]"
                                .formatted(source)))
                .isEqualTo(new RowCounts(20, 80, 0, 0, null));
    }

    @Test
    void partitionedTableIsCountedAndHookReadsCounts() {
        fixture.queryRows(
                "create table item (id integer primary key, name text) partition by hash (id); create table item_0 partition of item for values with (modulus 1, remainder 0); insert into item values (1, 'old'), (2, 'n')");

        RowCounts counts = runAndCount(
                buildJob("missing: delete")
                        + "on_success: [{each: log, list: $run.tables.item, save: {table: log, key: inserted, columns: auto}}]");

        assertThat(counts).isEqualTo(new RowCounts(8, 1, 1, 0, null));
        assertThat(fixture.queryRows("select inserted, updated from log")).containsExactly("8|1");
    }

    @Test
    void onlyRowsThatNoOtherWriterHasAreDeleted() {
        runAndCount(buildJob("missing: delete"));
        fixture.queryRows("insert into item values (99, 'by hand')");
        fixture.runJob(
                fixture.writeJob(
                        "other-" + fixture.jobName,
                        "steps: [{each: item, list: [{id: 9}], save: {table: public.item, key: id, columns: {id: integer}, missing: delete}}]"));
        setList("b", 6, 7, 8);

        assertThat(runAndCount(buildJob("missing: delete"))).isEqualTo(new RowCounts(0, 0, 8, 1, null));
        assertThat(listIds()).containsExactly("1", "2", "3", "4", "5", "6", "7", "8", "9", "99");
    }

    @Test
    void markedRowIsUnmarkedWhenItReturns() {
        String job = buildJob("missing: {mark: deleted_at}");
        runAndCount(job);
        setList("b", 6, 7, 8, 9);
        assertThat(runAndCount(job).removed()).isOne();
        assertThat(runAndCount(job).removed()).isZero();
        assertThat(fixture.queryRows("select id from item where deleted_at is not null"))
                .containsExactly("10");
        setList("b", 6, 7, 8, 9, 10);

        assertThat(runAndCount(job)).isEqualTo(new RowCounts(0, 1, 9, 0, null));
        assertThat(fixture.countRows("item where deleted_at is null")).isEqualTo(10);
    }

    @Test
    void incompleteRunsRemoveNothing() {
        String job = buildJob("missing: delete, max_removed: 100%");
        runAndCount(job);
        responsesByTarget.remove("/list/b");
        RunSummary withDeadTask = fixture.runJob(job);
        assertThat(withDeadTask.tables().get("item").removalSkipped()).contains("dead tasks");
        setList("b", 6);
        fixture.getClient().retry(withDeadTask.id());
        assertThat(fixture.awaitRun(withDeadTask.id()).tables().get("item").removalSkipped())
                .contains("retried");
        assertThat(fixture.awaitRun(fixture.getClient()
                                .start(fixture.jobName, RunOptions.create().withParam("unused", 2)))
                        .tables()
                        .get("item")
                        .removalSkipped())
                .contains("overrides");
        fixture.awaitRun(fixture.getClient()
                .replay(fixture.jobName, Instant.EPOCH, Instant.now().plusSeconds(60))
                .orElseThrow());
        responsesByTarget.put("/list/b", StubHttpServer.Response.of(410, ""));
        assertThat(runAndCount(job).removalSkipped()).contains("step item skipped");
        responsesByTarget.put("/list/b", StubHttpServer.Response.ofJson("{'items': [], 'next': 2}"));
        responsesByTarget.put("/list/b?page=2", StubHttpServer.Response.of(410, ""));
        assertThat(runAndCount(job).removalSkipped()).contains("truncated");

        assertThat(listIds()).hasSize(10);
        assertThat(fixture.queryRows("select sum(cardinality(keys)) from fanout.saved_key"))
                .as("stored keys")
                .containsExactly("10");
        setList("b", 6);
        assertThat(runAndCount(job).removed()).isEqualTo(4);
    }

    @Test
    void recordThatIsNotFoundIsRemoved() {
        String job =
                "steps: [{each: list, list: [a, b]}, {each: item, get: 'SITE/list/${list}', skip: 404, fields: {id: $list}, save: {table: item, key: id, missing: delete, max_removed: 1}}]";
        runAndCount(job);
        responsesByTarget.remove("/list/b");

        runAndCount(job);

        assertThat(listIds()).containsExactly("a");
    }

    @Test
    void emptyResponseFailsRunAndRemovesNothing() {
        runAndCount(buildJob("missing: delete"));
        setList("b");

        assertThat(fixture.runJob(buildJob("missing: delete")).error())
                .contains("5 of the job's 10 rows in item are missing, and max_removed is 20%");
        assertThat(listIds()).hasSize(10);
        assertThat(runAndCount(buildJob("missing: delete, max_removed: 50%")).removed())
                .isZero();
        assertThat(runAndCount(buildJob("missing: delete, max_removed: 50%")).removed())
                .isEqualTo(5);
    }

    @Test
    void rowsBehindEmptyResponseAreRemovedOnlyWhenSecondRunMissesThem() {
        String job = buildJob("missing: delete, max_removed: 100%");
        runAndCount(job);
        setList("b");
        assertThat(runAndCount(job).removalSkipped()).contains("step item had an empty result, so 5 missing rows stay");
        setList("b", 6, 7, 8, 9, 10);
        assertThat(runAndCount(job)).isEqualTo(new RowCounts(0, 0, 10, 0, null));
        responsesByTarget.put("/list/b", StubHttpServer.Response.of(204, ""));
        assertThat(runAndCount(job).removed())
                .as("rows that returned between two empty responses")
                .isZero();
        fixture.awaitRun(
                fixture.getClient().start(fixture.jobName, RunOptions.create().withParam("unused", 2)));
        setList("a", 1, 2, 3, 4);

        assertThat(runAndCount(job).removed()).isEqualTo(5);
        assertThat(listIds()).containsExactly("1", "2", "3", "4", "5");
        assertThat(runAndCount(job)).isEqualTo(new RowCounts(0, 0, 4, 1, null));
        assertThat(fixture.queryRows("select sum(cardinality(keys)) from fanout.saved_key"))
                .containsExactly("4");
    }

    @Test
    void emptyListInLaterStepAlsoNeedsSecondRun() {
        String job =
                "steps: [{each: list, list: [a, b]}, {each: body, get: 'SITE/list/${list}'}, {each: item, list: '.items[]', save: {table: item, key: id, columns: {id: integer}, missing: {mark: deleted_at}, max_removed: 50%}}]";
        runAndCount(job);
        setList("b");

        assertThat(runAndCount(job).removed()).isZero();
        assertThat(runAndCount(job).removed()).isEqualTo(5);
    }

    @Test
    void runWithoutRowsRemovesThemOnlyWithoutLimit() {
        runAndCount(buildJob("missing: delete"));
        setList("a");
        setList("b");

        assertThat(fixture.runJob(buildJob("missing: delete, max_removed: 1000"))
                        .error())
                .contains("the run saw no row for item");
        assertThat(runAndCount(buildJob("missing: delete, max_removed: 100%")).removed())
                .isZero();
        assertThat(runAndCount(buildJob("missing: delete, max_removed: 100%")).removed())
                .isEqualTo(10);
    }

    @Test
    void runWithTooFewRowsFailsAndRemovesNothing() {
        runAndCount(buildJob("missing: delete, min_rows: 10"));
        setList("b", 6, 7, 8, 9);

        assertThat(fixture.runJob(buildJob("missing: delete, min_rows: 10")).error())
                .isEqualTo("the run saved 9 rows to item, and min_rows is 10");
        assertThat(listIds()).hasSize(10);
    }

    @Test
    void referencedRowFailsRunAndRemovesNothing() {
        runAndCount(buildJob("missing: delete"));
        fixture.queryRows(
                "create table child (id integer references item deferrable initially deferred); insert into child values (10)");
        setList("b", 6, 7, 8);

        assertThat(fixture.runJob(buildJob("missing: delete")).error())
                .contains("missing removed nothing", "foreign key");
        assertThat(listIds()).hasSize(10);
    }

    @Test
    void rowThatOlderRunSavesDuringNewerRunIsKept() {
        CountDownLatch olderResponse = new CountDownLatch(1);
        CountDownLatch newerResponse = new CountDownLatch(1);
        fixture.httpServer.addRoute("/run", request -> {
            boolean isOlder = request.getLastPathSegment().equals("1");
            (isOlder ? olderResponse : newerResponse).await();
            return StubHttpServer.Response.ofJson(isOlder ? "[{'id': 1}, {'id': 2}]" : "[{'id': 1}, {'id': 3}]");
        });
        Path job = fixture.writeJob(
                "steps: [{each: item, get: 'SITE/run/${run.id}', rows: '.[]', save: {table: item, key: id, columns: {id: integer}, missing: delete, max_removed: 100%}}]");
        fixture.startScheduler();
        fixture.startWorker();
        long older = fixture.getClient().start(job);
        long newer = fixture.getClient().start(job);

        olderResponse.countDown();
        fixture.awaitRun(older);
        newerResponse.countDown();
        fixture.awaitRun(newer);

        assertThat(listIds()).containsExactly("1", "2", "3");
    }

    @Test
    void keyInAnotherNotationIsNotMissing() {
        String job =
                "steps: [{each: item, list: [%s], save: {table: item, key: [a, b], columns: {a: numeric, b: text}, missing: delete, max_removed: 100%%}}]";
        runAndCount(job.formatted("{a: 1.50, b: '\",'}, {a: 2, b: x}"));

        assertThat(runAndCount(job.formatted("{a: 1.5, b: '\",'}"))).isEqualTo(new RowCounts(0, 0, 1, 1, null));
        assertThat(fixture.queryRows("select a from item")).containsExactly("1.50");
    }
}
