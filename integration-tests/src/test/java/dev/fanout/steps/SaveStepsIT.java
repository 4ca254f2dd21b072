package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests steps that save rows: existing tables and keys. */
class SaveStepsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void valuesKeepFullPrecisionInExistingTable() {
        fixture.queryRows(
                "create table thing (id bigint primary key, price numeric, tags text[], raw jsonb, day date, code char(6), kept text default 'kept')");
        fixture.httpServer.addRoute(
                "/",
                request -> StubHttpServer.Response.ofJson(
                        "{'id': 9007199254740993123, 'price': 0.10000000000000000000000010, 'tags': ['a,b', 'c'], 'day': '', 'code': '000001', 'note': 'x\\u0000y\\ud800'}"));

        RunSummary run = fixture.runJob("""
                steps:
                  - each: thing
                    get: SITE/thing
                    fields: {id: .id, price: .price, tags: .tags, raw: .code, day: .day, code: .code, order: .note, 站名: .missing}
                    save: {table: thing, key: id, columns: {price: numeric}}
                  - each: again
                    post: SITE/again/${thing.id}?note=${thing.note}&price=${thing.price}
                """);

        assertThat(run.state()).as("%s", fixture.listDeadTaskErrors(run)).isEqualTo("succeeded");
        assertThat(fixture.queryRows(
                        "select id, price, tags, jsonb_typeof(raw), day, code, kept, \"order\", 站名 from thing"))
                .containsExactly(
                        "9007199254740993123|0.10000000000000000000000010|[\"a,b\",\"c\"]|string|null|000001|kept|x\uFFFDy\uFFFD|null");
        assertThat(fixture.httpServer.getRequestTargets())
                .contains("/again/9007199254740993123?note=x%EF%BF%BDy%EF%BF%BD&price=0.10000000000000000000000010");
    }

    @Test
    void nullOrConflictingKeyFailsOnlyItsTask() {
        Map<String, String> bodies = Map.of(
                "1",
                "[{'k': null}]",
                "2",
                "[{'k': 1, 'v': 1}, {'k': 1, 'v': 2}]",
                "3",
                "[{'k': 3, 'v': 1}, {'k': 3, 'v': 1}]");
        fixture.httpServer.addRoute(
                "/", request -> StubHttpServer.Response.ofJson(bodies.get(request.getLastPathSegment())));

        RunSummary run = fixture.runJob("""
                steps:
                  - {each: n, list: [1, 2, 3]}
                  - {each: row, get: "SITE/${n}", rows: ".[]", save: {table: kv, key: k, columns: {k: integer, v: integer}}}
                """);

        assertThat(fixture.listDeadTaskErrors(run))
                .satisfiesExactly(
                        error -> assertThat(error).contains("null key: k"),
                        error -> assertThat(error).contains("two different rows"));
        assertThat(fixture.queryRows("select * from kv")).containsExactly("3|1");
    }
}
