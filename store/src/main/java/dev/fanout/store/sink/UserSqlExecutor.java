package dev.fanout.store.sink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.jdbc.TransactionSettings;
import java.sql.Statement;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** Executes user-supplied SQL and returns its rows as JSON. */
public final class UserSqlExecutor {
    private static final int FETCH_SIZE = 1_000;
    private static final Pattern EXPLICIT_TRANSACTION =
            Pattern.compile("(?im)(^|;|\\*/)\\s*(begin|start\\s+transaction)\\b");

    /** Receives a result as it streams. */
    public interface ResultHandler {
        void onColumns(List<String> names);

        void onRow(List<JsonNode> values);
    }

    private final Database database;

    public UserSqlExecutor(Database database) {
        this.database = database;
    }

    /** Runs {@code text} verbatim and commits. Returns the update count, or -1 if there was a result set. */
    public long execute(String text, ResultHandler handler) {
        if (EXPLICIT_TRANSACTION.matcher(text).find()) {
            return database.queryUnpooled(sql -> {
                long updateCount = execute(sql, text, handler);
                if (sql.withConnection(connection ->
                                connection.unwrap(BaseConnection.class).getTransactionState())
                        != TransactionState.IDLE) {
                    throw new BadInputException(
                            "the statements begin a transaction and do not commit it, so it was rolled back");
                }
                return updateCount;
            });
        }
        try {
            return database.queryUnpooled(
                    sql -> sql.runInTransaction(transaction -> execute(transaction, text, handler), true));
        } catch (DatabaseException e) {
            if (e.getSqlState().equals("25001")) {
                // VACUUM and similar statements cannot run inside a transaction.
                return database.queryUnpooled(sql -> execute(sql, text, handler));
            }
            throw e;
        }
    }

    private long execute(SqlSession sql, String text, ResultHandler handler) {
        // Outside a transaction the setting lasts for the session, which a pooler would give to other clients.
        sql.createStatement("select set_config('search_path', " + TransactionSettings.USER_SEARCH_PATH + ", :isLocal)")
                .bind("isLocal", sql instanceof Transaction || database.isBehindPooler())
                .execute();
        return sql.withConnection(connection -> {
            try (Statement statement = connection.createStatement()) {
                statement.setFetchSize(FETCH_SIZE);
                statement.setEscapeProcessing(false);
                statement.execute(text);
                long updateCount = statement.getLargeUpdateCount();
                return JdbcJsonMapper.streamResult(statement, handler) ? -1 : updateCount;
            }
        });
    }

    /** Runs a step's statements, and rolls back whatever they changed. */
    public void executeAndRollBack(SourceReader.Query query, Consumer<JsonNode> rows) {
        database.queryAndRollBack(transaction -> {
            new SqlStepExecutor(transaction, RowLimit.RUN.getMaxCount()).run(query, rows);
            return true;
        });
    }

    /** Converts rows of one step as saving would, and returns their values by row. It writes nothing. */
    public List<List<@Nullable String>> previewRows(List<StepOutput.SavedRow> rows, ZoneId zone) {
        return database.queryInTransaction(sql -> {
            TargetTable table = TargetTable.resolve(sql, rows.get(0).step());
            table.requireDeclaredTypes(sql);
            @Nullable String[][] columns = RowConverter.convertRows(sql, table, rows, zone);
            return IntStream.range(0, rows.size())
                    .mapToObj(row -> Stream.of(columns)
                            .<@Nullable String>map(column -> column[row])
                            .toList())
                    .toList();
        });
    }
}
