package dev.fanout.store.jdbc;

import dev.fanout.api.BadInputException;
import dev.fanout.internal.text.Strings;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.postgresql.PGProperty;

/** Translates the options of a URL to the driver's names. The driver would silently ignore any other name. */
final class DatabaseUrlOptions {
    private static final String SERVER_TYPE = "targetServerType";

    private static final Map<String, String> DRIVER_NAMES_BY_LIBPQ_NAME = Map.of(
            "application_name",
            "ApplicationName",
            "channel_binding",
            "channelBinding",
            "connect_timeout",
            "connectTimeout",
            "gssencmode",
            "gssEncMode",
            "sslnegotiation",
            "sslNegotiation",
            "target_session_attrs",
            SERVER_TYPE);

    /** Each of these names a class, which may read options of its own. */
    private static final Set<String> PLUGIN_OPTIONS =
            Set.of("socketFactory", "sslfactory", "authenticationPluginClassName");

    private static final Set<String> WRITABLE_SERVER_TYPES =
            Set.of("any", "read-write", "primary", "master", "preferPrimary");

    private DatabaseUrlOptions() {}

    /** Returns the JDBC URL's query with its "?", or "". With several hosts, the query selects the primary. */
    static String translateQuery(String query, boolean hasSeveralHosts) {
        Map<String, String> options = new LinkedHashMap<>();
        for (String option : query.split("&", -1)) {
            String[] nameAndValue = option.split("=", 2);
            if (!option.isEmpty()) {
                options.put(
                        DRIVER_NAMES_BY_LIBPQ_NAME.getOrDefault(nameAndValue[0], nameAndValue[0]),
                        nameAndValue.length == 2 ? nameAndValue[1] : "");
            }
        }
        if (Collections.disjoint(options.keySet(), PLUGIN_OPTIONS)) {
            options.forEach(DatabaseUrlOptions::requireKnownOption);
        }
        String serverType = options.getOrDefault(SERVER_TYPE, "any");
        if (!WRITABLE_SERVER_TYPES.contains(serverType)) {
            throw new BadInputException(
                    "Fanout writes to its database, so target_session_attrs or targetServerType in the database URL must be primary");
        }
        if (hasSeveralHosts || !serverType.equals("any")) {
            options.put(SERVER_TYPE, "primary");
        }
        StringJoiner translated = new StringJoiner("&", "?", "").setEmptyValue("");
        options.forEach((name, value) -> translated.add(name + "=" + value));
        return translated.toString();
    }

    /** A name without a value is not quoted, because it may be the rest of a password that contains "&". */
    private static void requireKnownOption(String name, String value) {
        if (PGProperty.forName(name) == null) {
            throw new BadInputException("the database URL has an option that PostgreSQL's JDBC driver does not support"
                    + (value.isEmpty() ? "" : ": " + Strings.abbreviate(name, 40))
                    + "; remove it, or write an & within a value as %26");
        }
    }
}
