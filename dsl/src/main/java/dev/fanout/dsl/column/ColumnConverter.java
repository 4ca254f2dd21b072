package dev.fanout.dsl.column;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.json.JsonErrors;
import java.time.ZoneId;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one conversion of a value to the text that PostgreSQL reads as a given type. Saving, the parameters of
 * {@code sql} steps and {@code fanout try} all use it.
 *
 * @param zone the job's zone: that of a time without an offset, and of a column without one
 */
public record ColumnConverter(ZoneId zone) {
    private static final Pattern TRUE = Pattern.compile("(?i)t|true|y|yes|on|1(\\.0+)?");
    private static final Pattern FALSE = Pattern.compile("(?i)f|false|n|no|off|0(\\.0+)?");
    private static final Pattern UUID = Pattern.compile("\\{?((?:\\p{XDigit}{4}-?){7}\\p{XDigit}{4})}?");

    /** An element in PostgreSQL's own syntax for arrays and ranges. */
    private static final Pattern LITERAL_ELEMENT =
            Pattern.compile("\"([^\"]*+)\"|[^\\[\\](){},\"\\s][^\\[\\](){},\"]*+");

    private static final int MAX_NAME_BYTES = 63;

    /** Returns null for SQL's null. Blank text is null in every type but text and JSON. */
    public @Nullable String convert(@Nullable Cell cell, ColumnType type) throws ConversionException {
        if (cell == null) {
            return null;
        }
        if (type.kind() == ColumnType.Kind.TEXT) {
            return requireLength(cell.text(), type);
        }
        if (type.kind() == ColumnType.Kind.JSON) {
            return cell.toJson();
        }
        String text = cell.text().replace('\u00A0', ' ').strip();
        if (text.isEmpty()) {
            return null;
        }
        return switch (type.kind()) {
            case INTEGER -> NumberConverter.toInteger(text, type);
            case DECIMAL -> NumberConverter.toDecimal(text, type);
            case FLOAT -> NumberConverter.toFloat(text, type);
            case MONEY -> NumberConverter.toMoney(text);
            case BOOLEAN -> toBoolean(text);
            case UUID -> toUuid(text);
            case BINARY ->
                cell.type() == JsonNodeType.BINARY
                        ? "\\x" + HexFormat.of().formatHex(Base64.getDecoder().decode(text))
                        : cell.text();
            case DATE, TIME, TIME_WITH_ZONE, TIMESTAMP, TIMESTAMP_WITH_ZONE ->
                TimeConverter.convert(text, type.kind(), zone);
            case ARRAY -> toArray(text, requireNonNull(type.element()));
            case RANGE -> convertLiteral(text, requireNonNull(type.element()));
            case TEXT, JSON, OTHER -> cell.text();
        };
    }

    private static String requireLength(String text, ColumnType type) throws ConversionException {
        // PostgreSQL truncates these two types silently.
        int maxBytes = type.baseName().equals("name")
                ? MAX_NAME_BYTES
                : type.baseName().equals("\"char\"") ? 1 : 0;
        boolean isTooLong = maxBytes > 0
                ? text.getBytes(UTF_8).length > maxBytes
                : !type.modifiers().isEmpty()
                        && text.stripTrailing().codePoints().count()
                                > type.modifiers().get(0);
        if (isTooLong) {
            throw new ConversionException("it is too long; shorten it in fields, or use a column of type text");
        }
        return text;
    }

    private static String toBoolean(String text) throws ConversionException {
        if (!TRUE.matcher(text).matches() && !FALSE.matcher(text).matches()) {
            throw new ConversionException(
                    "write true or false, yes or no, or 1 or 0; or compare it in fields, as in .state == \"open\"");
        }
        return String.valueOf(TRUE.matcher(text).matches());
    }

    private static String toUuid(String text) throws ConversionException {
        Matcher digits = UUID.matcher(text);
        if (!digits.matches()) {
            throw new ConversionException("a UUID has 32 hexadecimal digits; use a column of type text for other ids");
        }
        return digits.group(1);
    }

    /** Takes a JSON array, also as text, or PostgreSQL's own syntax. */
    private String toArray(String text, ColumnType element) throws ConversionException {
        if (!text.startsWith("[") && !text.startsWith("{")) {
            throw new ConversionException("it is not an array; make one in fields, with [ ] or split");
        }
        if (!text.startsWith("[") || text.matches("(?s)(\\[-?\\d+:-?\\d+])+=.*")) {
            return convertLiteral(text, element);
        }
        try {
            return toArrayLiteral(Json.parse(text), element);
        } catch (JsonProcessingException e) {
            throw new ConversionException("it " + JsonErrors.describe(e));
        }
    }

    private String toArrayLiteral(JsonNode array, ColumnType element) throws ConversionException {
        StringJoiner literal = new StringJoiner(element.baseName().equals("box") ? ";" : ",", "{", "}");
        for (JsonNode item : array) {
            boolean isDimension =
                    item.isArray() && element.kind() != ColumnType.Kind.JSON && element.kind() != ColumnType.Kind.ARRAY;
            if (isDimension) {
                literal.add(toArrayLiteral(item, element));
            } else {
                String value = convert(Cell.fromJson(item), element);
                literal.add(
                        value == null
                                ? "NULL"
                                : '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
            }
        }
        return literal.toString();
    }

    /** Converts the dates and times within an array or range that is in PostgreSQL's syntax. */
    private String convertLiteral(String literal, ColumnType element) throws ConversionException {
        if (!element.isTemporal() || element.element() != null) {
            return literal;
        }
        StringBuilder converted = new StringBuilder();
        Matcher item = LITERAL_ELEMENT.matcher(literal);
        while (item.find()) {
            String text =
                    Objects.requireNonNullElse(item.group(1), item.group()).strip();
            String replacement = text.matches("(?i)null|empty|=|-?\\d+:-?\\d+(?<!:\\d\\d)")
                    ? text
                    : '"' + TimeConverter.convert(text, element.kind(), zone) + '"';
            item.appendReplacement(converted, Matcher.quoteReplacement(replacement));
        }
        return item.appendTail(converted).toString();
    }
}
