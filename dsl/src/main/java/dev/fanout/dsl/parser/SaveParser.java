package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.internal.text.NameSuggester;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses a step's {@code save}. */
final class SaveParser {
    static final List<String> KEYS =
            List.of("table", "key", "columns", "missing", "max_removed", "min_rows", "publish");

    private static final Pattern TYPE = Pattern.compile("(?i)[a-z][a-z0-9_. ]*(\\(\\d+(, ?\\d+)?\\))?[a-z ]*(\\[])*");

    private static final Map<String, String> TYPE_SUGGESTIONS = Map.of(
            "string",
            "text",
            "str",
            "text",
            "number",
            "numeric",
            "long",
            "bigint",
            "double",
            "double precision",
            "datetime",
            "timestamptz",
            "object",
            "jsonb",
            "array",
            "jsonb");

    private SaveParser() {}

    static SaveTarget parse(YamlValue value, Set<String> fields) {
        YamlMap save = value.asMap(KEYS);
        Map<String, String> types = new LinkedHashMap<>();
        boolean hasAutoColumns = save.find("columns")
                .filter(columns -> !columns.isMap() && !columns.isList())
                .map(columns -> columns.requireOneOf(List.of("auto")))
                .isPresent();
        save.find("columns")
                .filter(columns -> !hasAutoColumns)
                .ifPresent(columns -> columns.getMembers()
                        .forEach((name, type) -> types.put(name, type.parseWith(SaveParser::parseType))));
        YamlValue key = save.find("key")
                .orElseThrow(() -> value.createError(
                        "save needs a key:, the columns that identify a row, so that running again is safe"));
        List<String> columns = (hasAutoColumns
                        ? key.asListOrSingleton().stream().map(YamlValue::getText)
                        : Stream.concat(fields.stream(), types.keySet().stream()))
                .distinct()
                .toList();
        for (String column : columns) {
            if (!SaveTarget.isValidIdentifier(column)) {
                throw value.createError("the column name \"" + column + "\" must have from 1 to 63 bytes");
            }
        }
        return new SaveTarget(
                save.require("table").parseWith(SaveParser::parseTableName),
                parseKey(key, columns),
                columns,
                types,
                hasAutoColumns,
                SyncParser.parse(save, columns));
    }

    private static List<String> parseKey(YamlValue value, List<String> columns) {
        List<String> key = value.asListOrSingleton().stream()
                .map(YamlValue::getText)
                .distinct()
                .toList();
        if (key.isEmpty()) {
            throw value.createError("key needs at least one column");
        }
        for (String column : key) {
            if (!columns.contains(column)) {
                throw value.createError("the key " + column + " is not among fields or columns"
                        + NameSuggester.suggest(column, columns).orElse("; add it there"));
            }
        }
        return key;
    }

    private static List<String> parseTableName(String name) {
        List<String> parts = List.of(name.split("\\.", -1));
        if (parts.size() > 2 || !parts.stream().allMatch(SaveTarget::isValidIdentifier)) {
            throw new BadInputException("write name or schema.name, each of 1 to 63 bytes; found " + name);
        }
        if (parts.size() == 2 && parts.get(0).equals("fanout")) {
            throw new BadInputException("the schema fanout is reserved for internal tables; use another schema");
        }
        return parts;
    }

    private static String parseType(String type) {
        String suggestedType = TYPE_SUGGESTIONS.get(type.toLowerCase(Locale.ROOT));
        if (suggestedType != null) {
            throw new BadInputException("PostgreSQL's type name for " + type + " is " + suggestedType);
        }
        if (type.length() > 100 || !TYPE.matcher(type).matches()) {
            throw new BadInputException("\"" + type + "\" is not a PostgreSQL type such as integer, date or jsonb"
                    + (type.contains("(") ? "; inside { }, put a type with a comma in quotes" : ""));
        }
        return type;
    }
}
