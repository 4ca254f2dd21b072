package dev.fanout.api;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.internal.json.Json;
import java.lang.reflect.Type;
import java.util.Map;

/**
 * Binds a row, and rejects one that lacks a primitive property instead of reading a zero. It uses only a codec's two
 * conversions, so it works for every mapper and every kind of class.
 */
record StrictBinder(PayloadCodec codec, Type type) {
    /**
     * Throws an {@link IllegalArgumentException}, after which the task is retried: a newer worker may have a type that
     * fits.
     */
    Object bind(JsonNode row) {
        try {
            Object value = codec.deserialize(Json.write(row), type);
            if (value == null) {
                throw new IllegalArgumentException("it is null");
            }
            requirePrimitives(row, Json.parseStored(codec.serialize(value)), JsonPointer.empty());
            return value;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the input does not fit " + type.getTypeName() + ": " + e.getMessage(), e);
        }
    }

    /** {@code bound} is the serialized form of what was bound at {@code path}. */
    private void requirePrimitives(JsonNode row, JsonNode bound, JsonPointer path) {
        JsonNode provided = row.at(path);
        if (bound.isArray() && provided.isArray()) {
            for (int i = 0; i < bound.size(); i++) {
                if (bound.get(i).isContainerNode()) {
                    requirePrimitives(row, bound.get(i), path.appendIndex(i));
                }
            }
        } else if (bound.isObject() && provided.isObject()) {
            for (Map.Entry<String, JsonNode> member : bound.properties()) {
                JsonNode value = member.getValue();
                boolean isZero = (value.isNumber() || value.isBoolean()) && value.asDouble() == 0;
                if (value.isContainerNode()) {
                    requirePrimitives(row, value, path.appendProperty(member.getKey()));
                } else if (isZero
                        && !provided.hasNonNull(member.getKey())
                        && isSettable(row, path, member.getKey(), value)) {
                    throw new IllegalArgumentException(
                            "the primitive property " + path.appendProperty(member.getKey()) + " is missing");
                }
            }
        }
    }

    /** Tests whether another value would be bound. If not, the property is computed, and need not be provided. */
    private boolean isSettable(JsonNode row, JsonPointer parent, String name, JsonNode zero) {
        JsonNode probe = row.deepCopy();
        ((ObjectNode) probe.at(parent)).set(name, zero.isBoolean() ? BooleanNode.TRUE : IntNode.valueOf(1));
        try {
            return Json.parseStored(codec.serialize(codec.deserialize(Json.write(probe), type)))
                            .at(parent)
                            .path(name)
                            .asDouble()
                    != 0;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
