package dev.fanout.testsupport;

import dev.fanout.embedded.TemporaryCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;

/**
 * An empty database for one test, on a server that all tests of the JVM share. A field closes it with
 * {@code @AutoClose}.
 */
public final class TestDatabase implements AutoCloseable {
    private static final PostgresAdmin ADMIN = new PostgresAdmin(
            () -> TemporaryCluster.startCluster(false).getServers().database());

    private final String name = "test_" + UUID.randomUUID().toString().substring(0, 8);
    private final String url;

    public TestDatabase() {
        try {
            url = ADMIN.createDatabase(name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public String getUrl() {
        return url;
    }

    /**
     * Runs {@code text} in a new session, and returns the rows of its first statement, each with its values joined by
     * "|".
     */
    public List<String> queryRows(String text) {
        List<String> rows = new ArrayList<>();
        try (Connection connection = PostgresAdmin.openConnection(url);
                Statement statement = connection.createStatement()) {
            ResultSet result = statement.execute(text) ? statement.getResultSet() : null;
            while (result != null && result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(String.valueOf(result.getObject(column)));
                }
                rows.add(row.toString());
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return rows;
    }

    public long countRows(String fromClause) {
        return Long.parseLong(queryRows("select count(*) from " + fromClause).get(0));
    }

    @Override
    public void close() throws SQLException {
        ADMIN.dropDatabase(name);
    }
}
