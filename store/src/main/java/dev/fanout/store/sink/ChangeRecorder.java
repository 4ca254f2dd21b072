package dev.fanout.store.sink;

import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.run.RunContext;
import java.util.stream.Collectors;

/**
 * The parts of a statement that copy its changes to the outbox of a change feed. The statement calls the table
 * {@code target}, and its result {@code changed}. Each part is empty for a table without {@code publish}.
 */
final class ChangeRecorder {
    private ChangeRecorder() {}

    /** Returns what follows {@code operation} in the returning clause. */
    static String formatReturnedColumns(TargetTable table, boolean keepsRow) {
        String key = table.quoteColumns(table.getSave().key()).stream()
                .map(column -> "target." + column)
                .collect(Collectors.joining(", "));
        return table.getSave().sync().topic() == null
                ? ""
                : ", (select to_json(k.*) from (select %s) k)::text as key, %s::text as row_json"
                        .formatted(key, keepsRow ? "to_json(target.*)" : "'null'");
    }

    /**
     * Returns the query that follows {@code changed} in the with clause. A batch has about 1 MB, and at most 10,000
     * changes.
     */
    static String formatInsert(TargetTable table) {
        return table.getSave().sync().topic() == null ? "" : """
                , published as (
                  insert into fanout.change_batch (job, run_id, topic, table_name, size, operations, keys, rows)
                  select :job, :feedRunId, :topic, :feedTable, sum(size), array_agg(operation), array_agg(key), array_agg(row_json)
                  from (select *, sum(size) over (rows unbounded preceding) / 1000000 as batch_index
                        from (select *, 100 + octet_length(key) + octet_length(row_json) as size from changed) sized) numbered
                  group by batch_index)
                """;
    }

    static SqlStatement bindFeed(SqlStatement statement, TargetTable table, RunContext run) {
        SaveTarget save = table.getSave();
        return save.sync().topic() == null
                ? statement
                : statement
                        .bind("job", run.job().name())
                        .bind("feedRunId", run.id())
                        .bind("topic", save.sync().topic())
                        .bind("feedTable", save.getTableName());
    }
}
