package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.internal.misc.Range;

/**
 * Applies a sequence of changes to a JSON value, which itself stays unchanged. Each container is copied at its first
 * change only, so updating every element of an array takes linear time.
 */
public final class JsonEditor {
    private final Set<JsonNode> copies = Collections.newSetFromMap(new IdentityHashMap<>());
    private JsonNode root;

    public JsonEditor(JsonNode root) {
        this.root = root;
    }

    public JsonNode getRoot() {
        return root;
    }

    public JsonNode getValue(JsonNode path) throws JsonQueryException {
        JsonNode value = JsonPaths.getDescendant(root, path);
        if (copies.contains(value) || path.path(path.size() - 1).isObject()) {
            // The caller can now alias a copy, so no copy may change in place any more.
            copies.clear();
        }
        return value;
    }

    public void setValue(JsonNode path, JsonNode value) throws JsonQueryException {
        root = setValue(root, JsonPaths.requirePath(path), 0, value);
    }

    private JsonNode setValue(JsonNode parent, JsonNode path, int depth, JsonNode value) throws JsonQueryException {
        if (depth == path.size()) {
            return value;
        }
        JsonNode key = path.get(depth);
        boolean isNewColumn = parent instanceof CsvRow && key.isTextual() && !parent.has(key.asText());
        JsonNode current = isNewColumn ? NullNode.instance : JsonPaths.getChild(parent, key);
        JsonNode child = setValue(current, path, depth + 1, value);
        if (key.isTextual()) {
            ObjectNode object = copies.contains(parent) ? (ObjectNode) parent : register(Json.copyMembers(parent));
            return object.set(parent instanceof CsvRow row ? row.resolveName(key.asText()) : key.asText(), child);
        }
        if (key.isArray() || parent.isTextual()) {
            throw JsonPaths.newIndexError(parent, key);
        }
        return key.isObject() ? replaceSlice(parent, key, child) : setElement(parent, key, child);
    }

    private JsonNode setElement(JsonNode parent, JsonNode key, JsonNode element) throws JsonQueryException {
        int index = JsonPaths.toIndex(key, parent.size());
        if (index < 0) {
            throw new JsonQueryException("Out of bounds negative array index");
        }
        if (index - parent.size() > OperationLimit.MAX_VALUES) {
            throw new LimitException("the padding of an array", OperationLimit.MAX_VALUES, "values");
        }
        ArrayNode array = copies.contains(parent)
                ? (ArrayNode) parent
                : register(Json.createArray().addAll(Json.streamValues(parent).toList()));
        while (array.size() <= index) {
            array.addNull();
        }
        array.set(index, element);
        return array;
    }

    private static JsonNode replaceSlice(JsonNode parent, JsonNode slice, JsonNode elements) throws JsonQueryException {
        if (!elements.isArray()) {
            throw new JsonQueryTypeException("A slice of an array can only be assigned another array");
        }
        Range range = JsonPaths.toRange(slice, parent.size());
        return Json.createArray()
                .addAll(Json.streamValues(parent).limit(range.start).toList())
                .addAll((ArrayNode) elements)
                .addAll(Json.streamValues(parent).skip(range.end).toList());
    }

    private <N extends JsonNode> N register(N copy) {
        copies.add(copy);
        return copy;
    }

    /** Deletes all {@code paths} at once, so that no deletion shifts the index in another path. */
    public void deletePaths(Iterable<JsonNode> paths) throws JsonQueryException {
        Map<JsonNode, List<JsonNode>> keysByParent = new TreeMap<>(JsonOrder.INSTANCE.reversed());
        for (JsonNode path : paths) {
            if (JsonPaths.requirePath(path).isEmpty()) {
                root = NullNode.instance;
                return;
            }
            ArrayNode parentPath = path.deepCopy();
            JsonNode key = parentPath.remove(path.size() - 1);
            keysByParent
                    .computeIfAbsent(parentPath, unused -> new ArrayList<>())
                    .add(key);
        }
        for (Map.Entry<JsonNode, List<JsonNode>> entry : keysByParent.entrySet()) {
            JsonNode parent = JsonPaths.getDescendant(root, entry.getKey());
            if (!parent.isNull()) {
                setValue(entry.getKey(), removeKeys(parent, entry.getValue()));
            }
        }
    }

    private static JsonNode removeKeys(JsonNode parent, List<JsonNode> keys) throws JsonQueryException {
        if (parent.isObject() && keys.stream().allMatch(JsonNode::isTextual)) {
            return Json.copyMembers(parent)
                    .remove(keys.stream()
                            .map(key -> parent instanceof CsvRow row ? row.resolveName(key.asText()) : key.asText())
                            .toList());
        }
        BitSet removed = new BitSet();
        for (JsonNode key : keys) {
            if (!parent.isArray() || !(key.isNumber() || key.isObject())) {
                throw new JsonQueryTypeException("Cannot delete %s from %s", key, parent);
            }
            if (key.isObject()) {
                Range range = JsonPaths.toRange(key, parent.size());
                removed.set((int) range.start, (int) range.end);
            } else if (parent.has(JsonPaths.toIndex(key, parent.size()))) {
                removed.set(JsonPaths.toIndex(key, parent.size()));
            }
        }
        return Json.createArray()
                .addAll(IntStream.range(0, parent.size())
                        .filter(index -> !removed.get(index))
                        .mapToObj(parent::get)
                        .toList());
    }
}
