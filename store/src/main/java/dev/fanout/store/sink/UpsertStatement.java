package dev.fanout.store.sink;

import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.SyncSettings;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.run.RunContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Upserts rows into one table. In the same round trip it records their keys for {@code missing}, and their changes for
 * {@code publish}.
 */
final class UpsertStatement {
    record ChangeCounts(long inserted, long updated) {}

    private final TargetTable table;
    private final SavedKeyTable savedKeys;
    private final String text;

    /** {@code updatedColumns} are overwritten in an existing row. */
    UpsertStatement(TargetTable table, TargetTable.Relation relation, List<String> updatedColumns) {
        this.table = table;
        this.savedKeys = new SavedKeyTable(table, relation);
        SyncSettings sync = table.getSave().sync();
        List<String> key = table.quoteColumns(table.getSave().key());
        // A subquery sees the table as it was before the statement.
        String isInserted = relation.hasSystemColumns()
                ? "target.xmax = 0"
                : "not exists (select from %s stored where %s)"
                        .formatted(
                                table.getQuotedName(),
                                join(key, column -> "stored." + column + " = target." + column, " and "));
        // The zone is for the table's own defaults and triggers.
        text = """
                select set_config('TimeZone', :zone, true); %s
                with changed as (%s returning case when %s then 'insert' else 'update' end as operation %s)
                %s select count(*) filter (where operation = 'insert'), count(*) filter (where operation = 'update') from changed
                """.formatted(
                        sync.removal() == null ? "" : SavedKeyTable.INSERT_KEYS,
                        formatInsert(table, updatedColumns),
                        isInserted,
                        ChangeRecorder.formatReturnedColumns(table, true),
                        ChangeRecorder.formatInsert(table));
    }

    ChangeCounts execute(SqlSession sql, RunContext run, List<StepOutput.SavedRow> rows) {
        @Nullable
        String[][] columnValues =
                RowConverter.convertRows(sql, table, rows, run.job().zone());
        SqlStatement statement = bindColumns(sql.createStatement(text), columnValues)
                .bind("zone", run.job().zone().getId());
        if (table.getSave().sync().removal() != null) {
            savedKeys.bindKeys(statement, run, columnValues);
        }
        return ChangeRecorder.bindFeed(statement, table, run)
                .queryOne(row -> new ChangeCounts(row.getLong(1), row.getLong(2)));
    }

    /** Fails as an upsert into {@code table} would, for example if no unique index matches the key. */
    static void explainInsert(SqlSession sql, TargetTable table) {
        List<String> columns = table.getSave().columns();
        bindColumns(sql.createStatement("explain " + formatInsert(table, columns)), new String[columns.size()][0])
                .execute();
    }

    private static SqlStatement bindColumns(SqlStatement statement, @Nullable String[][] columnValues) {
        for (int i = 0; i < columnValues.length; i++) {
            statement.bind("c" + (i + 1), columnValues[i]);
        }
        return statement;
    }

    /** Sorting by key makes all writers lock rows in the same order. For duplicate keys, the last row wins. */
    private static String formatInsert(TargetTable table, List<String> updatedColumns) {
        SaveTarget save = table.getSave();
        List<Integer> positions =
                IntStream.rangeClosed(1, save.columns().size()).boxed().toList();
        String keyPositions =
                join(save.key(), column -> String.valueOf(save.columns().indexOf(column) + 1), ", ");
        return """
                insert into %s as target (%s)
                select distinct on (%s) %s
                from unnest(%s) with ordinality as provided (%s, row_number)
                order by %s, row_number desc
                on conflict (%s) do %s
                """.formatted(
                table.getQuotedName(),
                String.join(", ", table.quoteColumns(save.columns())),
                keyPositions,
                join(
                        positions,
                        position -> "c" + position + "::"
                                + table.columns().get(position - 1).type().baseName() + " as v" + position,
                        ", "),
                join(positions, position -> ":c" + position + "::text[]", ", "),
                join(positions, position -> "c" + position, ", "),
                keyPositions,
                String.join(", ", table.quoteColumns(save.key())),
                formatUpdate(
                        table,
                        table.quoteColumns(updatedColumns.stream()
                                .filter(column -> !save.key().contains(column))
                                .toList())));
    }

    /** Values are compared by their bytes, because some types have no equality, and that of others ignores a difference. */
    private static String formatUpdate(TargetTable table, List<String> columns) {
        List<String> assignments = new ArrayList<>();
        List<String> conditions = new ArrayList<>();
        if (!columns.isEmpty()) {
            assignments.add(join(columns, column -> column + " = excluded." + column, ", "));
            conditions.add("record_image_ne(row(%s), row(%s))"
                    .formatted(
                            join(columns, column -> "target." + column, ", "),
                            join(columns, column -> "excluded." + column, ", ")));
        }
        table.findMarkColumn().ifPresent(mark -> {
            assignments.add(mark + " = null");
            conditions.add("target." + mark + " is not null");
        });
        return assignments.isEmpty()
                ? "nothing"
                : "update set " + String.join(", ", assignments) + " where " + String.join(" or ", conditions);
    }

    private static <T> String join(List<T> items, Function<T, String> formatter, String separator) {
        return items.stream().map(formatter).collect(Collectors.joining(separator));
    }
}
