package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.producer.internal.PlanningFixture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests the settings, temporary tables and parameters of {@code sql} steps. */
class SqlStepTest {

    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    @Test
    void sessionSettingsAreScopedToTheirStep() {
        fixture.queryRows("create schema other");

        RunSummary run = fixture.runJob("""
                steps:
                  - each: row
                    sql: |
                      set search_path = other; set app.tenant = 'a'; set time zone 'Asia/Tokyo'; set role pg_monitor;
                      select n as id, current_setting('app.tenant') as tenant from generate_series(1, 60000) n
                    save: {table: item, key: id, columns: {id: integer, tenant: text}}
                  - each: later
                    unique: 1
                    sql: select current_schema() as id, current_setting('app.tenant') as tenant, current_setting('TimeZone') as zone, current_setting('role') as role
                    save: {table: setting, key: id, columns: {id: text, tenant: text, zone: text, role: text}}
                """);

        assertThat(run.error()).isNull();
        assertThat(fixture.queryRows("select tenant, count(*) from public.item group by 1"))
                .containsExactly("a|60000");
        assertThat(fixture.queryRows("select id, tenant, zone, role from public.setting"))
                .containsExactly("public||UTC|none");
    }

    @Test
    void temporaryTableEndsWithTransaction() {
        String job =
                "steps: [{each: a, sql: 'create temp table scratch as select 1 as id; select 1'}, {each: b, sql: select id from scratch}]";

        assertThat(Stream.generate(() -> fixture.runJob(job)).limit(4)).allMatch(RunSummary::hasSucceeded);
    }

    @Test
    void arrayIsBoundAsArrayOrAsJson() {
        fixture.runJob("""
                steps:
                  - {each: ids, list: [[1, 2]]}
                  - {each: row, sql: "select 2 = any(${ids}) as id, ${ids}::jsonb -> 0 as first", save: {table: item, key: id, columns: {id: boolean, first: text}}}
                """);

        assertThat(fixture.queryRows("select id, first from item")).containsExactly("true|1");
    }
}
