package dev.fanout.store.sink;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.util.List;

/** Creates the tables and columns that a job saves to. Nothing is ever dropped or narrowed. */
public final class TableSchemaManager {
    private TableSchemaManager() {}

    public static void prepareTables(Transaction transaction, StepSequence steps) {
        steps.steps().stream().filter(step -> step.save() != null).forEach(step -> prepareTables(transaction, step));
    }

    private static void prepareTables(SqlSession sql, Step step) {
        TargetTable table = TargetTable.resolve(sql, step);
        SaveTarget save = table.getSave();
        if (save.hasAutoColumns() && !table.columns().stream().allMatch(TargetTable.Column::exists)) {
            // The key's type comes from the first rows.
            return;
        }
        table = completeTable(sql, table);
        table.requireDeclaredTypes(sql);
        try {
            // EXPLAIN takes a lock that conflicts only with DDL; the upsert would hit the same conflict later.
            sql.createStatement("set local lock_timeout = '5s'").execute();
            UpsertStatement.explainInsert(sql, table);
        } catch (DatabaseException e) {
            if (e.getSqlState().equals("42P10")) {
                throw StepException.permanent(
                        ErrorCode.STORAGE,
                        "the table %s has no unique index on the key %s; create one, or change save's key"
                                .formatted(save.getTableName(), save.key()));
            }
            throw e;
        }
    }

    /** Creates what {@code table} lacks, and returns it as it is then. */
    static TargetTable completeTable(SqlSession sql, TargetTable table) {
        if (table.isComplete()) {
            return table;
        }
        lockSchema(sql, table);
        createTableAndColumns(sql, TargetTable.resolve(sql, table.step()));
        return TargetTable.resolve(sql, table.step());
    }

    static void lockSchema(SqlSession sql, TargetTable table) {
        sql.createStatement(
                        "select pg_advisory_xact_lock(hashtext('fanout.table'), hashtext(lower(:table))); set local lock_timeout = '5s'")
                .bind("table", table.getSave().getTableName())
                .execute();
    }

    private static void createTableAndColumns(SqlSession sql, TargetTable table) {
        List<String> missingColumns = table.listMissingColumns().stream()
                .map(column -> SqlSession.quoteIdentifier(column.name()) + " "
                        + column.type().declaredName())
                .toList();
        if (!table.exists()) {
            String schema = SqlSession.quoteIdentifier(table.name().get(0));
            if (table.name().size() == 2
                    && sql.createStatement("select to_regnamespace(:schema) is null")
                            .bind("schema", schema)
                            .queryBoolean()) {
                sql.createStatement("create schema if not exists " + schema).execute();
            }
            sql.createStatement("create table if not exists %s (%s, primary key (%s))"
                            .formatted(
                                    table.getQuotedName(),
                                    String.join(", ", missingColumns),
                                    String.join(
                                            ", ",
                                            table.quoteColumns(table.getSave().key()))))
                    .execute();
        }
        // Waiting for an advisory lock does not refresh the catalog cache, so a column reported missing may have been
        // created concurrently.
        if (!missingColumns.isEmpty()) {
            sql.createStatement("alter table " + table.getQuotedName() + " add column if not exists "
                            + String.join(", add column if not exists ", missingColumns))
                    .execute();
        }
    }
}
