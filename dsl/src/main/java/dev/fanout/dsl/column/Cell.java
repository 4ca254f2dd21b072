package dev.fanout.dsl.column;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import org.jspecify.annotations.Nullable;

/** A value to be stored in a column: its text and its original JSON type. */
public record Cell(String text, JsonNodeType type) {
    /** Returns null for JSON's null, and for a member that is missing. */
    public static @Nullable Cell fromJson(JsonNode value) {
        return value.isNull() || value.isMissingNode()
                ? null
                : new Cell(Strings.sanitizeForPostgres(Json.toText(value)), value.getNodeType());
    }

    String toJson() {
        return type == JsonNodeType.STRING || type == JsonNodeType.BINARY ? Json.write(TextNode.valueOf(text)) : text;
    }
}
