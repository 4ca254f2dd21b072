package dev.fanout.testsupport;

import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.function.Supplier;

/** Creates and drops databases on one server. */
public final class PostgresAdmin {
    private final String superuserUrl;

    /** {@code FANOUT_TEST_DB}, a superuser's postgres:// URL, overrides {@code defaultUrl}. */
    public PostgresAdmin(Supplier<String> defaultUrl) {
        superuserUrl = Objects.requireNonNullElseGet(System.getenv("FANOUT_TEST_DB"), defaultUrl);
    }

    /** Returns the URL of the new, empty database {@code name}. */
    public String createDatabase(String name) throws SQLException {
        executeCommand("create database " + name);
        return superuserUrl.replaceFirst("(?<=[^/])/[^/?]*(?=\\?|$)", "/" + name);
    }

    public void dropDatabase(String name) throws SQLException {
        executeCommand("drop database " + name + " with (force)");
    }

    public static Connection openConnection(String url) throws SQLException {
        URI uri = URI.create(url);
        String[] credentials = uri.getUserInfo().split(":", 2);
        return DriverManager.getConnection(
                "jdbc:postgresql://" + uri.getHost() + ":" + uri.getPort() + uri.getPath(),
                credentials[0],
                credentials[1]);
    }

    private void executeCommand(String command) throws SQLException {
        try (Connection connection = openConnection(superuserUrl);
                Statement statement = connection.createStatement()) {
            statement.execute(command);
        }
    }
}
