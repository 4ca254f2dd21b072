package dev.fanout.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Statement;
import java.util.List;
import org.apache.commons.io.IOUtils;

/**
 * Migrates the schema to this build's version, in one transaction. It does not use Flyway, because Spring Boot enables
 * its own migrations whenever Flyway is on an application's class path.
 */
final class SchemaMigrator {
    /** The script at index N produces version N + 1. */
    private static final List<String> SCRIPTS = List.of(
            "V1__ledger.sql",
            "V2__row_identity_and_truncated_series.sql",
            "V3__standard_names.sql",
            "V4__source_liveness.sql",
            "V5__isolation_and_health.sql",
            "V6__single_tasks.sql",
            "V7__run_control.sql",
            "V8__circuits_and_sync.sql");

    private static final int VERSION = SCRIPTS.size();
    private static final int MAX_ATTEMPTS = 5;

    /** Format 1 recorded its version with Flyway, whose table and required columns are kept. */
    static final String CREATE_HISTORY_TABLE = """
                create table fanout.flyway_schema_history (installed_rank integer primary key, version text, description text,
                  type text, script text, installed_by text, installed_on timestamp default now(), execution_time integer, success boolean)
                """;

    private SchemaMigrator() {}

    static void migrateIfNeeded(SqlSession sql) {
        for (int attempt = 1; readSchemaVersion(sql) != VERSION; attempt++) {
            try {
                sql.runInTransaction(SchemaMigrator::applyPendingScripts, true);
            } catch (DatabaseException e) {
                // A migration locks several tables, so it can deadlock with a process of the previous version.
                if (!e.isContention() || attempt == MAX_ATTEMPTS) {
                    throw new BadInputException("cannot set up the schema fanout: " + e.getReason(), e);
                }
            }
        }
    }

    private static long readSchemaVersion(SqlSession sql) {
        return hasHistoryTable(sql)
                ? sql.createStatement(
                                "select coalesce(max(version::integer), 0) from fanout.flyway_schema_history where success")
                        .queryLong()
                : 0;
    }

    private static boolean hasHistoryTable(SqlSession sql) {
        return sql.createStatement(
                        "select true from pg_tables where schemaname = 'fanout' and tablename = 'flyway_schema_history'")
                .queryBoolean();
    }

    private static boolean applyPendingScripts(Transaction transaction) {
        transaction.createStatement("""
                set transaction isolation level read committed; set local statement_timeout = 0;
                select pg_advisory_xact_lock(hashtext('fanout.migration'), 0)
                """).execute();
        long version = readSchemaVersion(transaction);
        requireSupportedDatabase(transaction, version);
        // "if not exists" would need the privilege to create a schema even if an administrator has created it.
        if (transaction
                .createStatement("select not exists (select from pg_namespace where nspname = 'fanout')")
                .queryBoolean()) {
            transaction.createStatement("create schema fanout").execute();
        }
        if (!hasHistoryTable(transaction)) {
            transaction.createStatement(CREATE_HISTORY_TABLE).execute();
        }
        SCRIPTS.stream().skip(version).forEach(script -> applyScript(transaction, script));
        return true;
    }

    private static void applyScript(Transaction transaction, String script) {
        transaction.withConnection(connection -> {
            try (Statement statement = connection.createStatement()) {
                statement.setEscapeProcessing(false);
                return statement.execute(readScript(script));
            }
        });
        transaction
                .createStatement("""
                insert into fanout.flyway_schema_history (installed_rank, version, description, type, script, installed_by, execution_time, success)
                select coalesce(max(installed_rank), 0) + 1, :version, :script, 'SQL', :script, current_user, 0, true from fanout.flyway_schema_history
                """)
                .bind("version", String.valueOf(SCRIPTS.indexOf(script) + 1))
                .bind("script", script)
                .execute();
    }

    static String readScript(String script) {
        try {
            return IOUtils.toString(
                    requireNonNull(SchemaMigrator.class.getResource("/dev/fanout/store/migration/" + script)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void requireSupportedDatabase(SqlSession sql, long version) {

        if (version > VERSION) {
            throw new BadInputException("the schema has format " + version + ", but this build supports at most "
                    + VERSION + "; upgrade Fanout");
        }
        if (!sql.createStatement(
                        "select current_setting('server_version_num')::integer >= 150000 and current_setting('server_encoding') = 'UTF8'")
                .queryBoolean()) {
            throw new BadInputException("Fanout needs PostgreSQL 15 or later, and a database whose encoding is UTF8");
        }
    }
}
