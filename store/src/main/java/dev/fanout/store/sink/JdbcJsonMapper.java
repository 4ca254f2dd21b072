package dev.fanout.store.sink;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.json.JsonErrors;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.SqlSession;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Converts values between JSON and JDBC. */
public final class JdbcJsonMapper {
    private JdbcJsonMapper() {}

    /** Text is bound without a type, as a quoted literal would be, so that it can be a date or an integer. */
    static void bindParameter(PreparedStatement statement, int index, JsonNode value) throws SQLException {
        if (value.isBoolean()) {
            statement.setBoolean(index, value.booleanValue());
        } else if (value.isIntegralNumber() && value.canConvertToInt()) {
            statement.setInt(index, value.intValue());
        } else if (value.isIntegralNumber() && value.canConvertToLong()) {
            statement.setLong(index, value.longValue());
        } else if (value.isNumber()) {
            statement.setBigDecimal(index, new BigDecimal(Json.toText(value)));
        } else {
            statement.setObject(
                    index, value.isNull() ? null : Strings.sanitizeForPostgres(Json.toText(value)), Types.OTHER);
        }
    }

    /** Returns a handler that converts each row to a JSON object and passes it to {@code rows}. */
    public static UserSqlExecutor.ResultHandler createObjectHandler(Consumer<JsonNode> rows) {
        return new UserSqlExecutor.ResultHandler() {
            private final List<String> keys = new ArrayList<>();

            @Override
            public void onColumns(List<String> names) {
                for (String name : names) {
                    String key = name;
                    for (int suffix = 2; keys.contains(key); suffix++) {
                        key = name + "_" + suffix;
                    }
                    keys.add(key);
                }
            }

            @Override
            public void onRow(List<JsonNode> values) {
                ObjectNode row = Json.createObject();
                for (int i = 0; i < keys.size(); i++) {
                    row.set(keys.get(i), values.get(i));
                }
                rows.accept(row);
            }
        };
    }

    static boolean streamResult(Statement executedStatement, UserSqlExecutor.ResultHandler handler)
            throws SQLException {
        try (ResultSet rows = SqlSession.getLastResultSet(executedStatement)) {
            if (rows == null) {
                return false;
            }
            ResultSetMetaData columns = rows.getMetaData();
            List<String> names = new ArrayList<>();
            List<String> types = new ArrayList<>();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                names.add(columns.getColumnLabel(i));
                types.add(columns.getColumnTypeName(i));
            }
            handler.onColumns(names);
            while (rows.next()) {
                List<JsonNode> values = new ArrayList<>(types.size());
                for (int i = 0; i < types.size(); i++) {
                    values.add(readValue(rows, i + 1, types.get(i)));
                }
                handler.onRow(values);
            }
            return true;
        }
    }

    private static JsonNode readValue(ResultSet row, int column, String type) throws SQLException {
        String text = row.getString(column);
        if (text == null) {
            return NullNode.instance;
        }
        if (row.getMetaData().getColumnType(column) == Types.ARRAY) {
            ArrayNode items = Json.createArray();
            try (ResultSet item = row.getArray(column).getResultSet()) {
                while (item.next()) {
                    items.add(readValue(item, 2, item.getMetaData().getColumnTypeName(2)));
                }
            }
            return items;
        }
        if (text.endsWith("nfinity") || text.equals("NaN")) {
            return TextNode.valueOf(text);
        }
        return switch (type) {
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial", "numeric", "float4", "float8" ->
                Json.createNumber(new BigDecimal(text));
            case "bool" -> BooleanNode.valueOf(row.getBoolean(column));
            case "json", "jsonb" -> parseJson(text);
            case "timestamptz" ->
                TextNode.valueOf(
                        row.getObject(column, OffsetDateTime.class).toInstant().toString());
            case "timestamp" -> TextNode.valueOf(text.replaceFirst(" ", "T"));
            default -> TextNode.valueOf(text);
        };
    }

    private static JsonNode parseJson(String text) throws SQLException {
        try {
            return Json.parse(text);
        } catch (JsonProcessingException e) {
            throw new SQLException("a JSON value " + JsonErrors.describe(e), "54000", e);
        }
    }
}
