package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer.Response;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values on their way to columns, and from {@code sql} steps. */
class ColumnTypesIT {

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private RunSummary saveBody(String json, String columns) {
        fixture.httpServer.addRoute("/rows", request -> Response.ofJson(json));
        return fixture.runJob(
                "steps: [{each: row, get: SITE/rows, rows: '.[]', save: {table: item, key: id, columns: {id: integer, "
                        + columns + "}}}]");
    }

    @Test
    void jobTimeZoneOverridesJvmTimeZone() {
        fixture.queryRows(
                "create table item (id integer primary key, offset_default text default to_char(now(), 'OF'))");
        Path file = fixture.writeJob("""
                zone: Asia/Shanghai
                steps:
                  - {each: input, list: ['2024-03-05T00:00:00Z']}
                  - each: row
                    sql: select ${input}::timestamp as bound, ('2024-03-05 20:00+00'::timestamptz)::date as day
                    fields: {id: 1, instant: '"2024-03-05 08:00:00"', local: $input, bound: .bound, day: .day}
                    save: {table: item, key: id, columns: {instant: timestamptz, local: timestamp}}
                """);

        fixture.startProcess(Map.of("TZ", "America/Los_Angeles"), "run", file.toString())
                .awaitExit()
                .assertSuccess();

        assertThat(fixture.queryRows("select instant, local, bound, day, offset_default from item"))
                .containsExactly("2024-03-05T00:00:00Z|2024-03-05T08:00:00|2024-03-05T08:00:00|2024-03-06|+08");
    }

    @Test
    void wholeNumberWithFractionDigitsIsSavedAsInteger() {
        saveBody("[{'id': 1, 'v': 50.0}, {'id': 2, 'v': '7'}]", "v: integer");

        assertThat(fixture.queryRows("select v from item order by id")).containsExactly("50", "7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            date     | 2024-03-05 | 03.04.2024 | parse_date
            integer  | 1          | 50.5       | fraction
            inet     | 10.0.0.1   | nowhere    | invalid input syntax
            bit(2)   | 10         | 101        | length
            positive | 1          | -1         | check constraint
            """)
    void unconvertibleValueFailsTaskWithErrorNamingValue(String type, String good, String bad, String advice) {
        fixture.queryRows("create domain positive as integer check (value > 0)");

        RunSummary run =
                saveBody("[{'id': 1, 'v': '%s'}, {'id': 2, 'v': '%s'}, {'id': 3}]".formatted(good, bad), "v: " + type);

        assertThat(fixture.listDeadTaskErrors(run))
                .singleElement()
                .asString()
                .contains("step row: cannot save \"" + bad + "\" to item.v (" + type + ")", advice);
        assertThat(fixture.countRows("item")).isZero();
    }

    @Test
    void tryValidatesAgainstExistingTableWithoutAlteringIt() {
        fixture.queryRows("create table item (id integer primary key)");
        Path file = fixture.writeJob(
                "steps: [{each: row, list: [1, 2, 3, 4, 5, 6.0, 7.5], fields: {id: ., v: .}, save: {table: item, key: id}}]");

        ChildProcess.Result result = fixture.runCommand("try", file.toString());

        assertThat(result.exitCode()).isOne();
        assertThat(result.stdout()).contains("cannot save \"7.5\" to item.id (integer)");
        assertThat(fixture.countRows("information_schema.columns where table_name = 'item'"))
                .isOne();
    }

    @Test
    void columnRetypedBetweenRunsGetsNewType() {
        fixture.queryRows("create table item (id integer primary key, v integer)");
        fixture.httpServer.addRoute("/value", request -> Response.ofJson(request.getLastPathSegment()));
        String job = "steps: [{each: row, get: SITE/value/%s, fields: {id: 1, v: .}, save: {table: item, key: id}}]";
        fixture.runJob(job.formatted("1"));

        fixture.queryRows("alter table item alter v type numeric");
        fixture.runJob(job.formatted("1.5"));

        assertThat(fixture.queryRows("select v from item")).containsExactly("1.5");
    }
}
