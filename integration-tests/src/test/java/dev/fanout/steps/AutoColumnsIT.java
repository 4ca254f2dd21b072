package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests {@code columns: auto}. */
class AutoColumnsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private RunSummary saveRows(String rows) {
        return fixture.runJob(
                "steps: [{each: item, list: [%s], save: {table: item, key: id, columns: auto}}]".formatted(rows));
    }

    private List<String> listColumns() {
        return fixture.queryRows(
                "select column_name, data_type from information_schema.columns where table_name = 'item' order by ordinal_position");
    }

    @Test
    void columnsAreAddedAndWidened() {
        saveRows("{id: 1, size: 1, code: 7, open: true, tags: [a], empty: null}");
        assertThat(listColumns())
                .containsExactly("id|bigint", "size|bigint", "code|bigint", "open|boolean", "tags|jsonb");

        saveRows("{id: 2, size: 1.5, code: '007', open: {from: 9}, tags: none, 'a\"b:c?': x}");

        assertThat(listColumns())
                .containsExactly("id|bigint", "size|numeric", "code|text", "open|jsonb", "tags|jsonb", "a\"b:c?|text");
        assertThat(fixture.queryRows("select size, code, open::text from item order by id"))
                .containsExactly("1|7|true", "1.5|007|{\"from\": 9}");
    }

    @Test
    void absentMemberBecomesNullAndOtherColumnsAreKept() {
        saveRows("{id: 1, name: a}");
        fixture.queryRows("alter table item add note text default 'by hand'");

        saveRows("{id: 1}");

        assertThat(fixture.queryRows("select name is null, note from item")).containsExactly("true|by hand");
    }

    @Test
    void nullClearsColumnThatStepHasNotSavedBefore() {
        fixture.queryRows("create table item (id bigint primary key, size bigint); insert into item values (1, 5)");

        saveRows("{id: 1, size: null}");

        assertThat(fixture.countRows("item where size is null")).isOne();
    }

    @Test
    void userColumnKeepsItsType() {
        fixture.queryRows("create table item (id bigint primary key, size bigint)");

        assertThat(saveRows("{id: 1, size: 1.5}").error()).contains("cannot save \"1.5\" to item.size");
    }

    @Test
    void workersAddColumnsConcurrently() {
        fixture.httpServer.addRoute("/item", request -> {
            int id = Integer.parseInt(request.getLastPathSegment());
            return StubHttpServer.Response.ofJson(
                    "{'id': %d, 'member_%d': 1, 'value': %s}".formatted(id, id % 30, id % 100 == 0 ? "0.5" : "1"));
        });
        fixture.startWorker();
        fixture.startWorker();

        RunSummary run = fixture.runJob(
                "steps: [{each: n, range: {from: 1, to: 300}}, {each: item, get: 'SITE/item/${n}', save: {table: item, key: id, columns: auto}}]");

        assertThat(run.retries()).isZero();
        assertThat(listColumns()).hasSize(32);
        assertThat(fixture.queryRows("select count(member_7), sum(value) from item"))
                .containsExactly("10|298.5");
    }
}
