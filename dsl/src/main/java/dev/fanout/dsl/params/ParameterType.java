package dev.fanout.dsl.params;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.internal.json.Json;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The type of a parameter. Each accepts its JSON value, and the text that a person would type for it. */
public enum ParameterType {
    STRING("text"),
    INTEGER("a whole number"),
    NUMBER("a number, such as 2.5"),
    BOOLEAN("true or false"),
    DATE("a date, such as 2024-01-31"),
    LIST("a list, such as a,b or [1, 2]");

    public static final List<String> LABELS =
            Stream.of(values()).map(ParameterType::getLabel).toList();

    private final String description;

    ParameterType(String description) {
        this.description = description;
    }

    public static ParameterType fromLabel(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String getDescription() {
        return description;
    }

    /** Returns the typed value, or empty if {@code value} is not of this type. */
    public Optional<JsonNode> convertValue(JsonNode value) {
        String text = Json.toText(value).strip();
        return switch (this) {
            case STRING -> Optional.of(value).filter(JsonNode::isTextual);
            case INTEGER -> parseNumber(text, "[+-]?\\d{1,100}");
            case NUMBER -> parseNumber(text, "[+-]?(\\d{1,100}(\\.\\d{1,100})?|\\.\\d{1,100})");
            case BOOLEAN ->
                Optional.of(text)
                        .filter(word -> word.matches("(?i)true|false"))
                        .map(word -> BooleanNode.valueOf(Boolean.parseBoolean(word)));
            case DATE -> parseDate(text);
            case LIST ->
                value.isTextual() ? parseList(text) : Optional.of(value).filter(JsonNode::isArray);
        };
    }

    private static Optional<JsonNode> parseNumber(String text, String pattern) {
        return text.matches(pattern) ? Optional.of(Json.createNumber(new BigDecimal(text))) : Optional.empty();
    }

    private static Optional<JsonNode> parseDate(String text) {
        try {
            return Optional.of(TextNode.valueOf(LocalDate.parse(text).toString()));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    private static Optional<JsonNode> parseList(String text) {
        try {
            return Optional.of(
                    text.startsWith("[")
                            ? Json.parse(text)
                            : Json.toTree(Stream.of(text.split(",", -1))
                                    .map(String::strip)
                                    .filter(item -> !item.isEmpty())
                                    .toList()));
        } catch (JsonProcessingException e) {
            return Optional.empty();
        }
    }
}
