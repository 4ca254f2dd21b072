package dev.fanout.store.sink;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.column.ColumnType;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.text.Names;
import dev.fanout.store.jdbc.SqlSession;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step's {@code save}, resolved against the database. An existing schema, table or column is used if its name differs
 * only in letter case.
 *
 * @param name the table's name in the database, preceded by its schema if the job specifies one
 * @param columns one for each of the save's columns, in the same order
 * @param markColumn the column of {@code missing: {mark: …}}, or null
 */
record TargetTable(
        Step step,
        List<String> name,
        boolean exists,
        List<Column> columns,
        @Nullable Column markColumn) {
    record Column(String name, ColumnType type, boolean exists) {}

    static TargetTable resolve(SqlSession sql, Step step) {
        SaveTarget save = requireNonNull(step.save());
        List<String> name = save.table();
        Map<String, ColumnType> existing = loadColumns(sql, name);
        if (existing.isEmpty()) {
            name = resolveName(sql, step, save.table());
            existing = loadColumns(sql, name);
        }
        // A column that one field names exactly is not a candidate for another field.
        List<String> unmatchedColumns = existing.keySet().stream()
                .filter(column -> !save.columns().contains(column))
                .toList();
        List<Column> columns = new ArrayList<>();
        for (String field : Stream.concat(save.columns().stream(), save.sync().findMarkColumn().stream())
                .toList()) {
            String column = existing.containsKey(field) ? field : matchName(step, "column", field, unmatchedColumns);
            ColumnType type = existing.get(column);
            if (columns.stream().anyMatch(other -> other.name().equals(column))) {
                throw new StorageException(
                        step.name(),
                        "two fields match the column " + column + " of " + save.getTableName()
                                + "; write one of them exactly",
                        false);
            }
            columns.add(new Column(column, type == null ? findDeclaredType(sql, step, field) : type, type != null));
        }
        Column markColumn = save.sync().findMarkColumn().isPresent() ? columns.remove(columns.size() - 1) : null;
        return new TargetTable(step, name, !existing.isEmpty(), columns, markColumn);
    }

    private static Map<String, ColumnType> loadColumns(SqlSession sql, List<String> name) {
        Map<String, ColumnType> columns = new LinkedHashMap<>();
        sql.createStatement("""
                                select a.attname, %s
                        from pg_attribute a join pg_type t on t.oid = a.atttypid, lateral (select a.atttypmod as typmod) m
                        where a.attrelid = to_regclass(:table) and a.attnum > 0 and not a.attisdropped
                        order by a.attnum
                        """.formatted(TypeCatalog.TYPE_COLUMNS))
                .bind("table", quote(name))
                .queryList(row -> Map.entry(row.getString("attname"), TypeCatalog.readRow(row)))
                .forEach(column -> columns.put(column.getKey(), TypeCatalog.resolve(sql, column.getValue())));
        return columns;
    }

    private static List<String> resolveName(SqlSession sql, Step step, List<String> name) {
        String schema = name.size() == 1
                ? null
                : matchName(
                        step,
                        "schema",
                        name.get(0),
                        sql.createStatement("select nspname from pg_namespace where nspname <> 'fanout'")
                                .queryStrings());
        String table = name.get(name.size() - 1);
        List<String> tables = sql.createStatement("""
                select relname from pg_class c join pg_namespace n on n.oid = relnamespace
                where relkind in ('r', 'p', 'v', 'f') and lower(relname::text collate "default") = lower(:table)
                  and coalesce(nspname = :schema, pg_table_is_visible(c.oid))
                """)
                .bind("table", table)
                .bind("schema", schema)
                .queryStrings();
        String matched = matchName(step, "table", table, tables);
        return schema == null ? List.of(matched) : List.of(schema, matched);
    }

    /** Returns {@code name} itself if nothing matches it. */
    private static String matchName(Step step, String kind, String name, List<String> candidates) {
        List<String> matches = Names.findIgnoringCase(name, candidates);
        if (matches.size() > 1) {
            throw new StorageException(
                    step.name(),
                    "the %s %s matches %s, which differ only in letter case; write one of them exactly"
                            .formatted(kind, name, String.join(" and ", matches)),
                    false);
        }
        return matches.isEmpty() ? name : matches.get(0);
    }

    private static ColumnType findDeclaredType(SqlSession sql, Step step, String field) {
        SaveTarget save = requireNonNull(step.save());
        String type = save.columns().contains(field) ? save.types().getOrDefault(field, "text") : "timestamptz";
        return TypeCatalog.findType(sql, type)
                .orElseThrow(() -> new StorageException(
                        step.name(),
                        "PostgreSQL has no type " + type + ", which is given for the column " + field,
                        false));
    }

    /** Fails if {@code columns} declares another type than an existing column has. */
    void requireDeclaredTypes(SqlSession sql) {
        SaveTarget save = getSave();
        if (markColumn != null && !markColumn.type().isTemporal()) {
            throw new StorageException(
                    step.name(),
                    "mark needs a column of type timestamptz, but %s.%s is %s"
                            .formatted(
                                    save.getTableName(),
                                    markColumn.name(),
                                    markColumn.type().declaredName()),
                    false);
        }
        save.types().forEach((field, declared) -> {
            Column column = getColumn(field);
            if (column.exists() && !column.type().satisfies(findDeclaredType(sql, step, field))) {
                throw new StorageException(
                        step.name(),
                        "columns declares %s as %s, but %s.%s is %s; declare that type, or alter the column"
                                .formatted(
                                        field,
                                        declared,
                                        save.getTableName(),
                                        column.name(),
                                        column.type().declaredName()),
                        false);
            }
        });
    }

    SaveTarget getSave() {
        return requireNonNull(step.save());
    }

    List<Column> listMissingColumns() {
        return Stream.concat(columns.stream(), Stream.ofNullable(markColumn))
                .filter(column -> !column.exists())
                .toList();
    }

    boolean isComplete() {
        return listMissingColumns().isEmpty();
    }

    /** Returns the quoted name of {@link #markColumn}. */
    Optional<String> findMarkColumn() {
        return Optional.ofNullable(markColumn).map(column -> SqlSession.quoteIdentifier(column.name()));
    }

    Column getColumn(String field) {
        return columns.get(getSave().columns().indexOf(field));
    }

    /** {@code name} has the schema, and is the same however a job writes it. */
    record Relation(String name, boolean hasSystemColumns) {}

    /** The table must exist. */
    Relation loadRelation(SqlSession sql) {
        return sql.createStatement(
                        "select format('%s.%I', relnamespace::regnamespace, relname), relkind = 'r' from pg_class where oid = to_regclass(:table)")
                .bind("table", getQuotedName())
                .queryOne(row -> new Relation(row.getString(1), row.getBoolean(2)));
    }

    /** Fails if the table or a column does not exist. */
    TargetTable requireComplete() {
        if (!isComplete()) {
            throw new StorageException(
                    step.name(),
                    "the table " + getSave().getTableName() + " or its column "
                            + listMissingColumns().get(0).name() + " does not exist",
                    true);
        }
        return this;
    }

    String getQuotedName() {
        return quote(name);
    }

    /** Returns the quoted names of the columns that {@code fields} are saved to. */
    List<String> quoteColumns(List<String> fields) {
        return fields.stream()
                .map(field -> SqlSession.quoteIdentifier(getColumn(field).name()))
                .toList();
    }

    private static String quote(List<String> name) {
        return name.stream().map(SqlSession::quoteIdentifier).collect(Collectors.joining("."));
    }
}
