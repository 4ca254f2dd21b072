package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.producer.internal.PlanningFixture;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests how planning matches a step's {@code save} to tables, columns and types. */
class SaveTargetTest {
    /** One SQL expression for each kind of type, with the values that are easiest to get wrong. */
    private static final List<String> VALUES = List.of("""
            (-32768)::int2 ¦ 9223372036854775807 ¦ 12345678901234567890.12300 ¦ 'NaN'::numeric ¦ 100::float8 ¦ 1e-300::float8
            0.1::float4 ¦ '-Infinity'::float8 ¦ 1234.5::money ¦ true ¦ 'Infinity'::text ¦ ' a '::varchar(5) ¦ 'a'::char(3) ¦ 'a'::"char"
            'a'::name ¦ '\\x00ff5c'::bytea ¦ '2024-03-05'::date ¦ '0044-03-15 BC'::date ¦ '12345-01-01'::date ¦ 'infinity'::timestamp
            '2024-03-05 08:00:00.123456'::timestamp ¦ '0044-03-15 12:00 BC'::timestamp ¦ '2024-10-27 00:30+00'::timestamptz
            '1500-03-01 12:00+00'::timestamptz ¦ '0044-03-15 12:00+00 BC'::timestamptz ¦ '24:00'::time ¦ '08:00+05:30'::timetz
            '-1 year 2 days -03:00:01.5'::interval ¦ 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid ¦ '10.0.0.1/8'::inet
            '10.0.0.0/8'::cidr ¦ '08:00:2b:01:02:03'::macaddr ¦ B'101'::bit(3) ¦ B'1'::bit(1) ¦ B'10'::varbit ¦ 42::oid ¦ '0/16B3748'::pg_lsn
            '{"a": [1.10, null]}'::jsonb ¦ '"Infinity"'::jsonb ¦ '[1,2]'::json ¦ '$.a'::jsonpath ¦ 'a:1 b:2'::tsvector ¦ 'a & b'::tsquery
            point(1, 2.5) ¦ box '((0,0),(1,1))' ¦ circle '<(1,1),2>' ¦ polygon '((0,0),(1,1),(1,0))' ¦ lseg '[(0,0),(1,1)]'
            int4range(1, 5) ¦ 'empty'::daterange ¦ daterange('2024-03-05', null) ¦ tstzrange('2024-03-05 08:00+00', 'infinity')
            datemultirange(daterange('2024-01-01', '2024-02-01')) ¦ '{{1,NULL},{3,4}}'::int[] ¦ '{}'::text[] ¦ array['a"b\\', 'NULL', '', null]
            array['2024-03-05 08:00+00'::timestamptz] ¦ array['\\x01'::bytea] ¦ array['[1]'::jsonb, '"a"'] ¦ array[box '((0,0),(1,1))', box '((2,2),(3,3))']
            array[100::float8] ¦ array[true] ¦ 'sad'::mood ¦ array['sad'::mood] ¦ '5'::positive ¦ array[5::positive] ¦ row(1, 'a b')::pair
            '{"a": 1}'::document
            """.strip().split(" ¦ |\n"));

    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    private RunSummary planSave(String columns) {
        return fixture.runJob("steps: [{each: row, java: absent, save: {table: item, key: id, columns: {id: integer, "
                + columns + "}}}]");
    }

    @Test
    void everyTypeSurvivesSqlStepAndSaveAtEveryExecution() {
        List<String> names =
                IntStream.range(0, VALUES.size()).mapToObj(i -> "c" + i).toList();
        String select = "select "
                + IntStream.range(0, VALUES.size())
                        .mapToObj(i -> VALUES.get(i) + " as c" + i)
                        .collect(Collectors.joining(", "));
        fixture.queryRows("""
                create type mood as enum ('sad'); create domain positive as integer check (value > 0); create type pair as (a int, b text);
                create domain document as jsonb check (jsonb_typeof(value) = 'object');
                create table expected as %s, 0 as id; create table actual (like expected, primary key (id))
                """.formatted(select));

        RunSummary run = fixture.runJob("""
                zone: Europe/Berlin
                steps:
                  - {each: n, range: {from: 1, to: 12}}
                  - each: row
                    sql: |
                      %s, ${n} as id
                    fields: {id: .id, %s}
                    save: {table: actual, key: id}
                """.formatted(
                        select, names.stream().map(name -> name + ": ." + name).collect(Collectors.joining(", "))));

        assertThat(run.error()).isNull();
        assertThat(fixture.countRows("actual")).isEqualTo(12);
        assertThat(names)
                .allSatisfy(name -> assertThat(fixture.queryRows("select distinct " + name + "::text from actual"))
                        .isEqualTo(fixture.queryRows("select " + name + "::text from expected")));
    }

    @Test
    void existingNamesMatchInAnyLetterCase() {
        fixture.queryRows(
                "create schema shop; create table shop.person (id integer primary key, firstName text); insert into shop.person values (1, 'old')");

        fixture.runJob(
                "steps: [{each: row, list: [new], fields: {ID: 1, firstName: .}, save: {table: Shop.Person, key: ID}}]");

        assertThat(fixture.queryRows("select * from shop.person")).containsExactly("1|new");
    }

    @Test
    void ambiguousCaseInsensitiveColumnNameFailsRun() {
        fixture.queryRows("create table item (id integer primary key, \"Name\" text, \"NAME\" text)");

        assertThat(planSave("name: text").error()).contains("the column name matches Name and NAME");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"text | integer", "numeric(5,0) | numeric(10,2)"})
    void typeConflictFailsRunBeforeAnyTask(String existing, String declared) {
        fixture.queryRows("create table item (id int4 primary key, v " + existing + ")");

        RunSummary run = planSave("v: '" + declared + "'");

        assertThat(run.error()).contains("columns declares v as " + declared + ", but item.v is " + existing);
        assertThat(run.total()).isZero();
    }

    @Test
    void tableWithoutUniqueIndexFailsRunBeforeAnyTask() {
        fixture.queryRows("create table item (id integer)");

        RunSummary run = planSave("v: text");

        assertThat(run.error()).contains("no unique index on the key [id]");
        assertThat(run.total()).isZero();
    }

    @Test
    void unknownTypeFailsRunBeforeAnyTask() {
        RunSummary run = planSave("v: whole");

        assertThat(run.error()).contains("no type whole");
        assertThat(run.total()).isZero();
    }
}
