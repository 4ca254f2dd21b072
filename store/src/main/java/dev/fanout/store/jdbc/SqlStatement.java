package dev.fanout.store.jdbc;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One or more statements that run in one round trip. A parameter is written {@code :name}, and may occur repeatedly. */
public final class SqlStatement {
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Matches a parameter, or a string literal, quoted identifier or cast, whose colons start no parameter. */
    private static final Pattern TOKEN = Pattern.compile("'[^']*'|\"[^\"]*\"|::|:([a-zA-Z]\\w*)");

    /** A statement in JDBC's syntax, and the name of each of its parameters in order. */
    private record ParsedText(String jdbcText, List<String> names, Set<String> distinctNames) {}

    private static final Cache<String, ParsedText> PARSED_TEXTS =
            Caffeine.newBuilder().maximumSize(500).executor(Runnable::run).build();

    private final SqlSession session;
    private final String text;
    private final Map<String, @Nullable Object> valuesByName = new HashMap<>();

    SqlStatement(SqlSession session, String text) {
        this.session = session;
        this.text = text;
    }

    /** Binds a value that JDBC supports, an {@link Instant}, a {@link Duration} or a collection of strings. */
    public SqlStatement bind(String name, @Nullable Object value) {
        valuesByName.put(name, value);
        return this;
    }

    public void execute() {
        executeAndRead(statement -> true);
    }

    /** Reads the rows of the last result set. */
    public <T> List<T> queryList(RowReader<T> reader) {
        return executeAndRead(statement -> {
            List<T> results = new ArrayList<>();
            try (ResultSet rows = requireNonNull(SqlSession.getLastResultSet(statement))) {
                while (rows.next()) {
                    results.add(reader.read(rows));
                }
            }
            return results;
        });
    }

    public <T> Optional<T> queryFirst(RowReader<T> reader) {
        return queryList(reader).stream().findFirst();
    }

    public <T> T queryOne(RowReader<T> reader) {
        return queryFirst(reader).orElseThrow();
    }

    /** Returns false if there is no row. */
    public boolean queryBoolean() {
        return queryFirst(row -> row.getBoolean(1)).orElse(false);
    }

    public long queryLong() {
        return queryOne(row -> row.getLong(1));
    }

    public List<String> queryStrings() {
        return queryList(row -> row.getString(1));
    }

    private interface ResultReader<T> {
        T read(PreparedStatement executedStatement) throws SQLException;
    }

    private static ParsedText parseText(String text) {
        List<String> names = new ArrayList<>();
        String jdbcText = TOKEN.matcher(text).replaceAll(token -> {
            if (token.group(1) == null) {
                return "$0";
            }
            names.add(token.group(1));
            return "?";
        });
        return new ParsedText(jdbcText, names, Set.copyOf(names));
    }

    private <T> T executeAndRead(ResultReader<T> reader) {
        ParsedText parsed = PARSED_TEXTS.get(text, SqlStatement::parseText);
        List<String> names = parsed.names();
        if (!valuesByName.keySet().equals(parsed.distinctNames())) {
            throw new IllegalStateException(
                    "the statement has the parameters " + names + ", but " + valuesByName.keySet() + " are bound");
        }
        return session.executeWithSettings(parsed.jdbcText(), (connection, jdbcText) -> {
            try (PreparedStatement statement = connection.prepareStatement(jdbcText)) {
                for (int i = 0; i < names.size(); i++) {
                    setParameter(statement, i + 1, valuesByName.get(names.get(i)));
                }
                statement.execute();
                return reader.read(statement);
            }
        });
    }

    private static void setParameter(PreparedStatement statement, int index, @Nullable Object value)
            throws SQLException {
        if (value instanceof Instant instant) {
            statement.setObject(index, instant.atOffset(ZoneOffset.UTC));
        } else if (value instanceof Duration duration) {
            statement.setObject(index, duration.toNanos() / 1_000 + " microseconds", Types.OTHER);
        } else if (value instanceof Collection<?> strings) {
            statement.setObject(index, strings.stream().map(String.class::cast).toArray(String[]::new));
        } else {
            statement.setObject(index, value);
        }
    }
}
