package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.GiveUpException;
import dev.fanout.api.RetryAfterException;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the tasks that steps create, from the job file to the saved rows. */
class StepsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void chinaCitiesFanOutToAreas() throws IOException {
        List<List<String>> areas =
                Files.readAllLines(FanoutTestExtension.requireSharedFile("data/china-divisions/areas.csv")).stream()
                        .skip(1)
                        .map(line -> List.of(line.replace("\"", "").split(",", -1)))
                        .toList();
        fixture.httpServer.addRoute(
                "/cities",
                request -> StubHttpServer.Response.ofJson(areas.stream()
                        .filter(area -> area.get(2).equals(request.getLastPathSegment()))
                        .map(area -> "{'code': '%s', 'name': '%s'}".formatted(area.get(0), area.get(1)))
                        .toList()
                        .toString()));

        RunSummary run =
                fixture.runJob("""
                steps:
                  - each: city
                    file: %s
                  - each: area
                    get: SITE/cities/${city.code}
                    rows: .[]
                    fields: {code: .code, name: .name, city: $city.code}
                    save: {table: area, key: code}
                """.formatted(FanoutTestExtension.requireSharedFile("data/china-divisions/cities.csv")));

        assertThat(run.succeeded()).isEqualTo(342);
        assertThat(fixture.queryRows("select code, name, city from area order by code"))
                .hasSize(2_978)
                .isEqualTo(areas.stream()
                        .map(area -> String.join("|", area.subList(0, 3)))
                        .sorted()
                        .toList());
    }

    @Test
    void nestedChildTasksStoreOnlyReferencedRows() {
        fixture.httpServer.addRoute(
                "/",
                request -> StubHttpServer.Response.ofJson(
                        "{'kids': ['%1$s1', '%1$s2']}".formatted(request.getLastPathSegment())));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: root, list: [a, b]}
                  - {each: one, get: "SITE/${root}", rows: ".kids[]"}
                  - {each: two, get: "SITE/${one}"}
                  - {each: kid, list: "$two.kids[]"}
                  - each: leaf
                    get: SITE/${kid}
                    rows: .kids[]
                    fields: {name: ., root: $root, place: $index}
                    save: {table: leaf, key: name}
                """);

        assertThat(run.succeeded()).isEqualTo(2 + 4 + 8);
        assertThat(fixture.queryRows("select * from leaf order by 1"))
                .hasSize(16)
                .startsWith("a111|a|1", "a112|a|2")
                .endsWith("b222|b|2");
        assertThat(fixture.queryRows("select input from fanout.tasks where input->>'kid' = 'a11'"))
                .containsExactly("{\"kid\":\"a11\",\"root\":\"a\"}");
    }

    /** Runs one task for each of {@code kinds}. The kinds 404, 400 and always fail every time, and others fail once. */
    private RunSummary fetchFailingPaths(String kinds) {
        Set<String> seen = ConcurrentHashMap.newKeySet();
        fixture.httpServer.addRoute("/", request -> switch (request.getLastPathSegment()) {
            case "404", "400" -> StubHttpServer.Response.of(Integer.parseInt(request.getLastPathSegment()), "no");
            case "always" -> StubHttpServer.Response.of(500, "broken");
            case "garbled" ->
                seen.add("garbled") ? StubHttpServer.Response.of(200, "<html>") : StubHttpServer.Response.ofJson("{}");
            default ->
                seen.add(request.getLastPathSegment())
                        ? StubHttpServer.Response.of(Integer.parseInt(request.getLastPathSegment()), "later")
                        : StubHttpServer.Response.ofJson("{}");
        });

        return fixture.runJob("""
                attempts: 3
                backoff: 100ms
                steps:
                  - {each: kind, list: [%s]}
                  - {each: item, get: "SITE/${kind}", fields: {kind: $kind}, save: {table: item, key: kind}}
                """.formatted(kinds));
    }

    @Test
    void transientFailureIsRetriedUpToAttemptLimit() {
        RunSummary run = fetchFailingPaths("408, 429, 503, garbled, always");

        assertThat(run.state()).isEqualTo("failed");
        assertThat(fixture.queryRows("select state, attempts from fanout.tasks order by id"))
                .containsExactly("succeeded|2", "succeeded|2", "succeeded|2", "succeeded|2", "dead|3");
        assertThat(fixture.listDeadTaskErrors(run).get(0))
                .isEqualTo("GET " + fixture.httpServer.getUrl() + "/always: HTTP 500; the body starts: broken");
        List<StubHttpServer.RecordedRequest> attempts = fixture.httpServer.getRequests("/always");
        assertThat(Duration.ofNanos(
                        attempts.get(2).arrivalNanos() - attempts.get(1).arrivalNanos()))
                .isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    void permanentFailureIsNotRetried() {
        RunSummary run = fetchFailingPaths("404, 400");

        assertThat(run.state()).isEqualTo("failed");
        assertThat(fixture.queryRows("select state, attempts from fanout.tasks order by id"))
                .containsExactly("dead|1", "dead|1");
    }

    /** Runs a handler for each of {@code lines}. The name of a line selects what the handler does. */
    private RunSummary runLinesHandler(String lines) {
        record Line(int id, String name) {}
        fixture.startWorker(FanoutTestExtension.createHandler("lines", task -> switch (task.row("line", Line.class)
                .name()) {
            case "gives up" -> throw new GiveUpException("no such line");
            case "waits" -> {
                if (task.attempt() == 1) {
                    throw new RetryAfterException("busy", Duration.ofMillis(10));
                }
                yield List.of(new Line(task.attempt(), "waited"));
            }
            case "hangs" -> List.of(new CountDownLatch(1).await(1, TimeUnit.HOURS));
            case "overflows" -> throw new StackOverflowError();
            default -> List.of(new Line(1, task.scheduledTime().toString()));
        }));

        return fixture.runJob("""
                attempts: 2
                backoff: 10ms
                timeout: 500ms
                steps:
                  - each: line
                    list: [%s]
                  - each: out
                    java: lines
                    save: {table: out, key: id, columns: {id: integer, name: text}}
                """.formatted(lines));
    }

    @Test
    void handlerReceivesTaskContext() {
        RunSummary run = runLinesHandler("{id: \"1\", name: works, extra: 1}");

        assertThat(fixture.queryRows("select * from out order by 1")).containsExactly("1|" + run.scheduledFor());
    }

    @Test
    void handlerFailureTypeDeterminesOutcome() {
        RunSummary run = runLinesHandler(
                "{id: 2, name: waits}, {id: 3, name: gives up}, {id: 4, name: hangs}, {id: 5, name: overflows}");

        assertThat(fixture.queryRows("select * from out order by 1")).containsExactly("2|waited");
        assertThat(fixture.listDeadTaskErrors(run))
                .startsWith("no such line", "timed out after 500ms")
                .last()
                .asString()
                .startsWith("java.lang.StackOverflowError");
    }

    @Test
    void sqlStepAfterRetriedRequestCommitsOnceWithBoundValues() {
        fixture.queryRows("create table parent (name text, born date); create table log (name text, saved bigint)");
        fixture.queryRows(
                "insert into parent values ('Robert''); drop table log; --', '2020-02-29'), ('who?', '2021-01-01')");
        AtomicInteger calls = new AtomicInteger();
        fixture.httpServer.addRoute(
                "/",
                request -> calls.incrementAndGet() <= 2
                        ? StubHttpServer.Response.of(503, "")
                        : StubHttpServer.Response.ofJson("{}"));

        RunSummary run = fixture.runJob("""
                backoff: 10ms
                steps:
                  - each: parent
                    sql: select name, born from parent where '{"a":1}'::jsonb ? 'a' and born < ${run.time}::date
                  - each: child
                    get: SITE/${parent.born}
                    fields: {name: $parent.name}
                    save: {table: child, key: name}
                  - each: logged
                    sql: insert into log select ${parent.name}, count(*) from child where name = ${parent.name}
                """);

        assertThat(run.total())
                .as("%s %s", run, fixture.listDeadTaskErrors(run))
                .isEqualTo(run.succeeded())
                .isEqualTo(2);
        assertThat(fixture.queryRows("select * from log order by 1"))
                .containsExactlyInAnyOrder("Robert'); drop table log; --|1", "who?|1");
    }

    @Test
    void oversizedInputsAreLoadedAtTaskStart() {
        fixture.startWorker(FanoutTestExtension.createHandler(
                "measure",
                task -> List.of(Map.of(
                        "id", task.row("n"), "size", task.row("big").asText().length()))));

        fixture.runJob("""
                steps:
                  - {each: n, range: {from: 1, to: 3}}
                  - {each: big, list: '"x" * 1000000'}
                  - {each: out, java: measure, save: {table: out, key: id, columns: {id: integer, size: integer}}}
                """);

        assertThat(fixture.queryRows("select size from out")).containsExactly("1000000", "1000000", "1000000");
    }

    @Test
    void unboundedWorkFailsWithErrorNamingLimit() {
        fixture.httpServer.addRoute(
                "/", request -> StubHttpServer.Response.of(200, "[".repeat(10_000) + "]".repeat(10_000)));
        String lastStep = "{each: item, get: SITE, fields: {id: 1}, save: {table: item, key: id}}]";

        assertThat(fixture.runJob("steps: [{each: n, range: {from: 1, to: 1000000000000}}, " + lastStep)
                        .error())
                .contains("100,000,000 tasks per run");
        assertThat(fixture.runJob("steps: [{each: n, list: 'def f: 1 + f; f'}, " + lastStep)
                        .error())
                .contains("limit of the stack");
        assertThat(fixture.listDeadTaskErrors(fixture.runJob("steps: [" + lastStep)))
                .singleElement()
                .asString()
                .contains("500 levels of nesting");
    }
}
