package dev.fanout.store.sink;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.step.AutoColumns;
import dev.fanout.store.jdbc.SqlSession;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Adds and widens the columns that the rows of a step with {@code columns: auto} need. */
final class AutoColumnManager {
    /** The comment of a column that Fanout may widen. */
    private static final String COMMENT = "Created by Fanout for columns: auto";

    private static final Set<String> WIDENABLE_TYPES = Set.of("bigint", "numeric", "boolean");

    private AutoColumnManager() {}

    /** Returns the table with the columns of {@code rows}, and those that their step has saved before. */
    static TargetTable prepareTable(SqlSession sql, String job, AutoColumns rows) {
        Step step = rows.createStep(List.of());
        List<String> earlierColumns = registerColumns(sql, job, rows.createStep(listExistingColumns(sql, rows)));
        TargetTable table = TargetTable.resolve(sql, rows.createStep(earlierColumns));
        if (table.isComplete() && findWiderTypes(table).isEmpty()) {
            return table;
        }
        TableSchemaManager.lockSchema(sql, table);
        TargetTable current = TargetTable.resolve(sql, table.step());
        // A column that the user has dropped returns only with a value.
        Step fixedStep = rows.createStep(earlierColumns.stream()
                .filter(name -> current.getColumn(name).exists())
                .toList());
        unregisterColumns(
                sql,
                job,
                step,
                earlierColumns.stream()
                        .filter(name ->
                                !requireNonNull(fixedStep.save()).columns().contains(name))
                        .toList());
        TargetTable incomplete = TargetTable.resolve(sql, fixedStep);
        TargetTable complete = TableSchemaManager.completeTable(sql, incomplete);
        for (TargetTable.Column column : incomplete.columns()) {
            if (!column.exists()) {
                sql.createStatement("comment on column %s.%s is '%s'"
                                .formatted(
                                        complete.getQuotedName(), SqlSession.quoteIdentifier(column.name()), COMMENT))
                        .execute();
            }
        }
        findWiderTypes(complete).forEach((column, type) -> widenColumn(sql, complete, column, type));
        return TargetTable.resolve(sql, fixedStep);
    }

    /** A member that is always null creates no column, but it clears one that exists. */
    private static List<String> listExistingColumns(SqlSession sql, AutoColumns rows) {
        List<String> nullMembers = rows.listNullMembers();
        if (nullMembers.isEmpty()) {
            return nullMembers;
        }
        TargetTable table = TargetTable.resolve(sql, rows.createStep(nullMembers));
        return nullMembers.stream()
                .filter(name -> table.getColumn(name).exists())
                .toList();
    }

    private static List<String> registerColumns(SqlSession sql, String job, Step step) {
        return sql.createStatement("""
                insert into fanout.auto_column select :job, :step, name from unnest(:names::text[]) name order by name on conflict do nothing;
                select name from fanout.auto_column where job = :job and step = :step order by name
                """)
                .bind("job", job)
                .bind("step", step.name())
                .bind("names", requireNonNull(step.save()).columns())
                .queryStrings();
    }

    private static void unregisterColumns(SqlSession sql, String job, Step step, List<String> names) {
        sql.createStatement(
                        "delete from fanout.auto_column where job = :job and step = :step and name = any(:names::text[])")
                .bind("job", job)
                .bind("step", step.name())
                .bind("names", names)
                .execute();
    }

    private static Map<String, String> findWiderTypes(TargetTable table) {
        Map<String, String> typesByColumn = new LinkedHashMap<>();
        table.getSave().types().forEach((field, neededType) -> {
            TargetTable.Column column = table.getColumn(field);
            String type = column.type().declaredName();
            if (WIDENABLE_TYPES.contains(type)
                    && !AutoColumns.widenType(type, neededType).equals(type)) {
                typesByColumn.put(column.name(), AutoColumns.widenType(type, neededType));
            }
        });
        return typesByColumn;
    }

    private static void widenColumn(SqlSession sql, TargetTable table, String column, String type) {
        boolean isAutoColumn = sql.createStatement(
                        "select col_description(attrelid, attnum) = :comment from pg_attribute where attrelid = to_regclass(:table) and attname = :column")
                .bind("comment", COMMENT)
                .bind("table", table.getQuotedName())
                .bind("column", column)
                .queryBoolean();
        if (isAutoColumn) {
            String name = SqlSession.quoteIdentifier(column);
            if (!type.equals("numeric")
                    && table.getSave().sync().topic() != null
                    && table.quoteColumns(table.getSave().key()).contains(name)) {
                throw new StorageException(
                        table.step().name(),
                        "the key " + column + " would become " + type
                                + ", which changes every key in the feed; convert it in fields",
                        false);
            }
            sql.createStatement("alter table %s alter %s type %s using %s"
                            .formatted(
                                    table.getQuotedName(),
                                    name,
                                    type,
                                    type.equals("jsonb") ? "to_jsonb(" + name + ")" : name + "::" + type))
                    .execute();
        }
    }
}
