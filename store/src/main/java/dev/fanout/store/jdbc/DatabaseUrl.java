package dev.fanout.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import java.net.URLDecoder;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.Driver;

/** A PostgreSQL URL in JDBC or libpq format. The password never appears in a message. */
public record DatabaseUrl(String jdbcUrl, Properties credentials, String address) {
    private static final Pattern URL_PATTERN = Pattern.compile(
            "(?:jdbc:)?postgres(?:ql)?://(?:([^:/]*?)(?::(.*))?@(?=[^@=&]*(?:[/?]|$)))?([^/?@]*)(?:/([^?]*))?(?:\\?(.*))?");

    private static final String HOST_REGEX = "([\\w.-]+|\\[[\\w:.]+])(:\\d{1,5})?";

    public static DatabaseUrl parse(String url) {
        String normalizedUrl = url.strip().replaceFirst("^jdbc:postgresql:(?!//)/?", "jdbc:postgresql://localhost/");
        Matcher matcher = URL_PATTERN.matcher(normalizedUrl);
        if (!matcher.matches()) {
            throw newInvalidUrlException();
        }
        try {
            String hosts = matcher.group(3).isEmpty() ? "localhost" : matcher.group(3);
            String address = hosts + "/" + Objects.requireNonNullElse(matcher.group(4), "");
            String query = DatabaseUrlOptions.translateQuery(
                    Objects.requireNonNullElse(matcher.group(5), ""), hosts.contains(","));
            Properties credentials = new Properties();
            if (matcher.group(1) != null) {
                credentials.setProperty("user", percentDecode(matcher.group(1)));
            }
            if (matcher.group(2) != null) {
                credentials.setProperty("password", percentDecode(matcher.group(2)));
            }
            String jdbcUrl = "jdbc:postgresql://" + address + query;
            // Validated here because the driver logs invalid URLs.
            if (!address.matches(HOST_REGEX + "(," + HOST_REGEX + ")*/[^/]*")
                    || Driver.parseURL("jdbc:postgresql://" + address, null) == null) {
                throw newInvalidUrlException();
            }
            percentDecode(jdbcUrl);
            return new DatabaseUrl(jdbcUrl, credentials, address);
        } catch (IllegalArgumentException e) {
            throw newInvalidUrlException();
        }
    }

    private static String percentDecode(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }

    private static BadInputException newInvalidUrlException() {
        return new BadInputException("the database URL must be postgres://user:password@host:5432/database or"
                + " jdbc:postgresql://host:5432/database?user=…&password=…, with % written as %25");
    }

    @Override
    public String toString() {
        return address;
    }
}
