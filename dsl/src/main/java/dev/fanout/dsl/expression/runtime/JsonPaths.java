package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.internal.misc.JsonNodeUtils;
import net.thisptr.jackson.jq.internal.misc.Range;
import net.thisptr.jackson.jq.path.ArrayIndexOfPath;
import net.thisptr.jackson.jq.path.ArrayIndexPath;
import net.thisptr.jackson.jq.path.ArrayRangeIndexPath;
import net.thisptr.jackson.jq.path.ObjectFieldPath;
import net.thisptr.jackson.jq.path.Path;

/** Reads JSON by jq's keys and paths. A key is a string, a number, or a slice such as {@code {"start": 1}}. */
public final class JsonPaths {
    private JsonPaths() {}

    static JsonNode getChild(JsonNode parent, JsonNode key) throws JsonQueryException {
        if (key.isTextual() && parent.isObject()) {
            JsonNode child = parent.get(key.asText());
            if (child == null && parent instanceof CsvRow row) {
                throw new MissingColumnException(row, key.asText());
            }
            return child == null ? NullNode.instance : child;
        }
        if (parent.isNull() && (key.isTextual() || key.isNumber() || key.isObject())) {
            return parent;
        }
        if (parent.isArray() && key.isNumber()) {
            JsonNode child = Double.isNaN(key.doubleValue()) ? null : parent.get(toIndex(key, parent.size()));
            return child == null ? NullNode.instance : child;
        }
        if (key.isObject() && (parent.isArray() || parent.isTextual())) {
            List<JsonNode> slice = new ArrayList<>(1);
            ArrayRangeIndexPath.resolve(
                    parent, null, (value, at) -> slice.add(value), getBound(key, "start"), getBound(key, "end"), false);
            return slice.get(0);
        }
        if (parent.isArray() && key.isArray()) {
            return findSubarrays(parent, key);
        }
        throw newIndexError(parent, key);
    }

    public static JsonNode getDescendant(JsonNode root, JsonNode path) throws JsonQueryException {
        JsonNode value = root;
        for (JsonNode key : requirePath(path)) {
            value = getChild(value, key);
        }
        return value;
    }

    /** Extends a path by a key that {@link #getChild} has accepted. */
    public static Path append(Path parent, JsonNode key) throws JsonQueryException {
        if (key.isObject()) {
            return new ArrayRangeIndexPath(parent, getBound(key, "start"), getBound(key, "end"));
        }
        if (key.isArray()) {
            return new ArrayIndexOfPath(parent, key);
        }
        return key.isNumber() ? new ArrayIndexPath(parent, key) : new ObjectFieldPath(parent, key.asText());
    }

    /** Truncates a fraction, and counts a negative index from the end. The result can be out of bounds. */
    static int toIndex(JsonNode key, int size) {
        int index = (int) key.doubleValue();
        return index < 0 ? index + size : index;
    }

    static Range toRange(JsonNode slice, int size) throws JsonQueryException {
        return Range.resolve(getBound(slice, "start"), getBound(slice, "end"), size);
    }

    private static JsonNode getBound(JsonNode slice, String name) throws JsonQueryException {
        JsonNode bound = slice.path(name);
        if (!bound.isNumber() && !bound.isNull()) {
            throw new JsonQueryTypeException("Array/string slice indices must be integers");
        }
        return bound;
    }

    public static JsonNode requirePath(JsonNode path) throws JsonQueryException {
        if (!path.isArray()) {
            throw new JsonQueryTypeException("Path must be specified as an array");
        }
        return path;
    }

    static JsonQueryException newIndexError(JsonNode parent, JsonNode key) {
        return new JsonQueryTypeException("Cannot index " + JsonNodeUtils.typeOf(parent) + " with "
                + JsonNodeUtils.typeOf(key) + (key.isTextual() ? " \"" + key.asText() + "\"" : ""));
    }

    /** Returns the indices at which {@code part} occurs in {@code array}. */
    private static JsonNode findSubarrays(JsonNode array, JsonNode part) {
        ArrayNode indices = Json.createArray();
        for (int start = 0; !part.isEmpty() && start + part.size() <= array.size(); start++) {
            int length = 0;
            while (length < part.size()
                    && JsonOrder.INSTANCE.compare(array.get(start + length), part.get(length)) == 0) {
                OperationLimit.recordOperation();
                length++;
            }
            if (length == part.size()) {
                indices.add(start);
            }
        }
        return indices;
    }
}
