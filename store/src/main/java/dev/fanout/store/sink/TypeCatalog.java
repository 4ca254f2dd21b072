package dev.fanout.store.sink;

import dev.fanout.dsl.column.ColumnType;
import dev.fanout.store.jdbc.SqlSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads types from PostgreSQL's catalog. */
final class TypeCatalog {
    /** The columns that {@link #readRow} needs of a type {@code t} with the modifier {@code typmod}. */
    static final String TYPE_COLUMNS = """
            format_type(t.oid, typmod) as declared_name, format_type(t.oid, -1) as base_name, t.typcategory, t.typtype = 'd' as is_domain,
            case when t.typtype = 'd' then format_type(t.typbasetype, t.typtypmod)
                 when t.typcategory = 'A' then format_type(t.typelem, typmod)
                 when t.typcategory = 'R' then (select format_type(rngsubtype, -1) from pg_range where t.oid in (rngtypid, rngmultitypid))
            end as inner_name""";

    /** {@code innerName} is a domain's base type, an array's element type or a range's subtype. */
    record TypeRow(
            String declaredName,
            String baseName,
            char category,
            boolean isDomain,
            @Nullable String innerName) {}

    private TypeCatalog() {}

    static TypeRow readRow(ResultSet row) throws SQLException {
        return new TypeRow(
                row.getString("declared_name"),
                row.getString("base_name"),
                row.getString("typcategory").charAt(0),
                row.getBoolean("is_domain"),
                row.getString("inner_name"));
    }

    /** Returns the type that {@code name} denotes in SQL, or nothing if there is none. */
    static Optional<ColumnType> findType(SqlSession sql, String name) {
        return sql.createStatement("select " + TYPE_COLUMNS
                        + " from pg_type t, (select -1 as typmod) m where t.oid = to_regtype(:name)")
                .bind("name", name)
                .queryFirst(TypeCatalog::readRow)
                .map(row -> resolve(
                        sql, new TypeRow(name, row.baseName(), row.category(), row.isDomain(), row.innerName())));
    }

    static ColumnType resolve(SqlSession sql, TypeRow row) {
        ColumnType inner =
                row.innerName() == null ? null : findType(sql, row.innerName()).orElseThrow();
        if (row.isDomain() && inner != null) {
            return new ColumnType(
                    row.declaredName(), inner.baseName(), inner.kind(), inner.modifiers(), inner.element(), true);
        }
        ColumnType.Kind kind = ColumnType.Kind.classify(row.baseName(), row.category());
        return new ColumnType(
                row.declaredName(),
                row.baseName(),
                kind,
                ColumnType.parseModifiers(row.declaredName(), kind),
                inner,
                false);
    }
}
