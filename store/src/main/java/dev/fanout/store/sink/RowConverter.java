package dev.fanout.store.sink;

import dev.fanout.dsl.column.Cell;
import dev.fanout.dsl.column.ColumnConverter;
import dev.fanout.dsl.column.ColumnType;
import dev.fanout.dsl.column.ConversionException;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.SqlSession;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts rows to the types of their table. A failure names the step, the table, the column and the value. */
final class RowConverter {
    private RowConverter() {}

    /** Returns one array for each column, with one value for each row. It must be called inside a transaction. */
    static @Nullable String[][] convertRows(
            SqlSession sql, TargetTable table, List<StepOutput.SavedRow> rows, ZoneId zone) {
        ColumnConverter converter = new ColumnConverter(zone);
        SaveTarget save = table.getSave();
        @Nullable String[][] columns = new String[table.columns().size()][rows.size()];
        for (int i = 0; i < columns.length; i++) {
            TargetTable.Column column = table.columns().get(i);
            boolean isKey = save.key().contains(save.columns().get(i));
            for (int row = 0; row < rows.size(); row++) {
                Cell cell = rows.get(row).cells().get(i);
                try {
                    columns[i][row] = converter.convert(cell, column.type());
                } catch (ConversionException e) {
                    throw newError(table, column, cell, String.valueOf(e.getMessage()));
                }
                if (isKey && columns[i][row] == null) {
                    throw newError(table, column, cell, "it is blank, and a key cannot be null");
                }
            }
            if (column.type().needsServerValidation()) {
                validateOnServer(sql, table, i, Arrays.asList(columns[i]), rows);
            }
        }
        return columns;
    }

    /** PostgreSQL's own error names no column, and often no value, so the value is found by bisection. */
    private static void validateOnServer(
            SqlSession sql,
            TargetTable table,
            int columnIndex,
            List<@Nullable String> values,
            List<StepOutput.SavedRow> rows) {
        TargetTable.Column column = table.columns().get(columnIndex);
        try {
            sql.createStatement("""
                    savepoint validation;
                    select count(typed.value) from unnest(:values::text[]) as provided (value),
                         jsonb_to_record(jsonb_build_object('value', provided.value::%s)) as typed (value %s);
                    release validation
                    """.formatted(
                                    column.type().kind() == ColumnType.Kind.JSON ? "jsonb" : "text",
                                    column.type().declaredName()))
                    .bind("values", values)
                    .execute();
        } catch (DatabaseException e) {
            if (e.isContention() || (!e.isBadData() && !e.getSqlState().startsWith("42"))) {
                throw e;
            }
            sql.createStatement("rollback to validation; release validation").execute();
            if (values.size() == 1) {
                throw newError(table, column, rows.get(0).cells().get(columnIndex), e.getReason());
            }
            int middle = values.size() / 2;
            validateOnServer(sql, table, columnIndex, values.subList(0, middle), rows.subList(0, middle));
            validateOnServer(
                    sql, table, columnIndex, values.subList(middle, values.size()), rows.subList(middle, rows.size()));
        }
    }

    private static StorageException newError(
            TargetTable table, TargetTable.Column column, @Nullable Cell cell, String reason) {
        return new StorageException(
                table.step().name(),
                "cannot save %s to %s.%s (%s): %s"
                        .formatted(
                                cell == null ? "null" : "\"" + Strings.abbreviate(cell.text(), 80) + "\"",
                                table.getSave().getTableName(),
                                column.name(),
                                column.type().declaredName(),
                                reason),
                false);
    }
}
