package dev.fanout.store.sink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.column.Cell;
import dev.fanout.dsl.column.ColumnConverter;
import dev.fanout.dsl.column.ColumnType;
import dev.fanout.dsl.column.ConversionException;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.sql.Connection;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;

/**
 * Isolates a {@code sql} step. The step runs inside Fanout's transaction, with PostgreSQL's default settings and the
 * job's time zone. Settings are restored afterwards, and the step's errors are never classified as an outage.
 */
final class SqlStepExecutor {
    private static final int FETCH_SIZE = 1_000;

    private final SqlSession sql;
    private final long maxRowCount;

    private final Map<String, ColumnType> typesByName = new HashMap<>();

    private boolean hasRun;

    /** Creates an executor for one transaction. */
    SqlStepExecutor(Transaction sql, long maxRowCount) {
        this.sql = sql;
        this.maxRowCount = maxRowCount;
    }

    /** The result is read in full, and the settings are restored, before the first row goes to {@code rows}. */
    void run(SourceReader.Query query, Consumer<JsonNode> rows) {
        hasRun = true;
        UserSettingsScope settings =
                UserSettingsScope.enter(sql, query.step().policy().timeout(), query.zone());
        RowSpool result = new RowSpool();
        try {
            for (SourceReader.BoundStatement statement : query.statements()) {
                Optional<RowSpool> returned = sql.withConnection(
                        connection -> execute(connection.unwrap(BaseConnection.class), query, statement));
                if (returned.isPresent()) {
                    result.close();
                    result = returned.get();
                }
            }
            if (!settings.tryRestore()) {
                throw new StorageException(
                        query.step().name(), "a statement cannot make the transaction read-only; remove it", false);
            }
            result.readRows(rows);
        } finally {
            result.close();
        }
    }

    /** Drops the steps' temporary tables, which last for the transaction. */
    void dropTemporaryTables() {
        if (hasRun) {
            sql.createStatement("discard temp").execute();
        }
    }

    /** Runs on the driver's own connection, because the pool would evict its proxy for a foreign server's error. */
    @SuppressWarnings("deprecation") // getBinaryReceiveOids has no replacement that can restore the set.
    private Optional<RowSpool> execute(
            BaseConnection connection, SourceReader.Query query, SourceReader.BoundStatement bound)
            throws SQLException {
        // The driver switches a repeated statement to binary transfer, where values have another text form.
        QueryExecutor protocol = connection.getQueryExecutor();
        Set<Integer> binaryTypes = Set.copyOf(protocol.getBinaryReceiveOids());
        protocol.setBinaryReceiveOids(Set.of());
        RowSpool spool = new RowSpool();
        boolean hasRows = false;
        try (PreparedStatement statement = connection.prepareStatement(bound.text())) {
            statement.unwrap(PGStatement.class).setPrepareThreshold(0);
            statement.setFetchSize(FETCH_SIZE);
            bindParameters(statement, query, bound.parameters());
            statement.execute();
            hasRows = JdbcJsonMapper.streamResult(statement, JdbcJsonMapper.createObjectHandler(row -> {
                if (spool.addRow(row) > maxRowCount) {
                    throw new LimitException("step " + query.step().name(), maxRowCount, "rows");
                }
            }));
            return hasRows ? Optional.of(spool) : Optional.empty();
        } catch (SQLException e) {
            throwIfStepError(connection, query.step(), e);
            throw e;
        } finally {
            protocol.setBinaryReceiveOids(binaryTypes);
            if (!hasRows) {
                spool.close();
            }
        }
    }

    /** A date, a time or an array is converted as for a column of the type that PostgreSQL infers for it. */
    private void bindParameters(PreparedStatement statement, SourceReader.Query query, List<JsonNode> values)
            throws SQLException {
        for (int i = 0; i < values.size(); i++) {
            JdbcJsonMapper.bindParameter(statement, i + 1, values.get(i));
        }
        if (values.stream().noneMatch(SqlStepExecutor::mayNeedConversion)) {
            return;
        }
        ParameterMetaData parameters = statement.getParameterMetaData();
        for (int i = 0; i < values.size(); i++) {
            JsonNode value = values.get(i);
            if (!mayNeedConversion(value)) {
                continue;
            }
            ColumnType type = typesByName.computeIfAbsent(
                    parameters.getParameterTypeName(i + 1),
                    name -> TypeCatalog.findType(sql, name).orElse(null));
            if (type != null && (type.isTemporal() || type.kind() == ColumnType.Kind.ARRAY)) {
                try {
                    statement.setObject(
                            i + 1, new ColumnConverter(query.zone()).convert(Cell.fromJson(value), type), Types.OTHER);
                } catch (ConversionException e) {
                    throw new StorageException(
                            query.step().name(),
                            "cannot bind \"%s\" as %s: %s"
                                    .formatted(
                                            Strings.abbreviate(Json.toText(value), 80),
                                            type.baseName(),
                                            e.getMessage()),
                            false);
                }
            }
        }
    }

    /** Querying parameter types costs a round trip, so text without a digit, which is not a date, is skipped. */
    private static boolean mayNeedConversion(JsonNode value) {
        return value.isArray() || (value.isTextual() && value.asText().chars().anyMatch(Character::isDigit));
    }

    /** Lock conflicts, resource exhaustion and lost connections are not step errors and consume no attempt. */
    private static void throwIfStepError(Connection connection, Step step, SQLException failure) throws SQLException {
        DatabaseException error = new DatabaseException(failure);
        if (error.getReason().matches("(?s)The server's (DateStyle|client_encoding) parameter was changed.*")) {
            throw new StorageException(
                    step.name(),
                    "a statement cannot change DateStyle or client_encoding; use to_char or to_date",
                    false);
        }
        if (!connection.isClosed()
                && !error.isContention()
                && !error.getSqlState().matches("53[12]00|57P.*")) {
            Failure rejection = error.getFailure();
            throw new StorageException(step.name(), rejection.withDetail(rejection.detail() + getHint(error)));
        }
    }

    private static String getHint(DatabaseException error) {
        if (error.getSqlState().matches("42725|42P18")) {
            return "; add a cast to the placeholder, as in ${row.data}::jsonb";
        }
        return error.getSqlState().equals("22P02") && error.getReason().contains(": \"[")
                ? "; for a list, write = any(${row.ids})"
                : "";
    }
}
