package dev.fanout.dsl.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;

/**
 * Where a step's rows are upserted.
 *
 * @param table the table's name, preceded by the schema name if one is specified
 * @param columns every column that is written; only the key if {@code hasAutoColumns}
 * @param types the types for those columns that are not {@code text}, if they have to be created
 * @param hasAutoColumns whether the columns and their types come from the rows
 */
public record SaveTarget(
        List<String> table,
        List<String> key,
        List<String> columns,
        Map<String, String> types,
        boolean hasAutoColumns,
        SyncSettings sync) {
    private static final int MAX_NAME_BYTES = 63;

    public static boolean isValidIdentifier(String name) {
        return !name.isEmpty() && name.indexOf(0) < 0 && name.getBytes(UTF_8).length <= MAX_NAME_BYTES;
    }

    public String getTableName() {
        return String.join(".", table);
    }

    /** Returns the target with fixed columns. */
    public SaveTarget withColumns(List<String> newColumns, Map<String, String> newTypes) {
        return new SaveTarget(table, key, newColumns, newTypes, false, sync);
    }
}
