package dev.fanout.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.job.ScheduleRepository;
import dev.fanout.store.report.JobSummaryQueries;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.run.RunRepository;
import dev.fanout.testsupport.TestDatabase;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Migrates rows of format 1 that the migrations have to convert. */
class SchemaMigratorTest {
    @AutoClose
    private final TestDatabase testDatabase = new TestDatabase();

    @AutoClose
    private Database database;

    @BeforeEach
    void createAndMigrateFormat1Database() {
        testDatabase.queryRows("create schema fanout;" + SchemaMigrator.CREATE_HISTORY_TABLE + ";"
                + SchemaMigrator.readScript("V1__ledger.sql")
                + "insert into fanout.flyway_schema_history (installed_rank, version, success) values (1, '1', true)");
        testDatabase.queryRows("""
                insert into fanout.definition (job, text, handlers)
                values ('app', '{name: app, schedule: "0 0 * * *", steps: [{each: a, java: a}]}', '{a}');
                insert into fanout.job (name, definition_id, path, schedule, ticked_until, skipped_ticks)
                values ('app', 1, '(application)/app/job', '0 0 * * * UTC', '2024-01-01Z', 4);
                insert into fanout.job_file (path, definition_id, error)
                values ('(application)/app/job', 1, null), ('/jobs/broken.yaml', null, 'not valid YAML');
                insert into fanout.run (job, definition_id, cause, variable, scheduled_for, error)
                values ('app', 1, 'manual', '{}', now(), 'aborted');
                insert into fanout.tally (run_id, step, slot, total, dead) values (1, 'a', 0, 5, 0), (1, 'a', 1, 0, 3);
                insert into fanout.task (run_id, step, input, state, error)
                values (1, 'a', '{}', 'dead', 'GET http://a.example/1: HTTP 404; the body starts: x'),
                       (1, 'a', '{}', 'dead', 'GET http://a.example/2: HTTP 404'),
                       (1, 'a', '{}', 'dead', 'GET http://a.example/3: HTTP 410')
                """);
        database = Database.open(testDatabase.getUrl());
    }

    @Test
    void applicationJobKeepsItsSchedule() {
        JobSource source = new JobSource.Application("app");

        List<ScheduleRepository.ScheduledJob> jobs =
                database.query(sql -> ScheduleRepository.listScheduledJobs(sql, new DefinitionCache(), source::equals));

        assertThat(jobs)
                .map(ScheduleRepository.ScheduledJob::lastFireTime)
                .containsExactly(Instant.parse("2024-01-01T00:00:00Z"));
    }

    @Test
    void onlyFileSourceHasPath() {
        assertThat(database.query(JobSummaryQueries::listSummaries))
                .map(job -> job.name() + " " + job.file() + " " + job.skippedTriggerCount())
                .containsExactly("app null 4", "null /jobs/broken.yaml 0");
    }

    @Test
    void runKeepsItsErrorAndPendingCount() {
        RunSummary run = database.query(sql -> RunRepository.getRun(sql, 1));

        assertThat(run).extracting(RunSummary::error, RunSummary::pending).containsExactly("aborted", 2L);
    }

    @Test
    void storedErrorsKeepTheirGroups() {
        List<TaskQueries.FailureGroup> groups =
                database.query(sql -> TaskQueries.listFailureGroups(sql, 1, null, 10, 10));

        assertThat(groups).map(TaskQueries.FailureGroup::count).containsExactly(2L, 1L);
    }

    @Test
    void indexesAndConstraintsAreNamedAfterTheirTables() {
        List<String> mismatches = database.query(sql -> sql.createStatement("""
                select indexname from pg_indexes where schemaname = 'fanout' and not starts_with(indexname, tablename)
                union all
                select conname from pg_constraint c join pg_class t on t.oid = c.conrelid
                where connamespace = 'fanout'::regnamespace and not starts_with(conname, relname)
                """).queryStrings());

        assertThat(mismatches).isEmpty();
    }
}
