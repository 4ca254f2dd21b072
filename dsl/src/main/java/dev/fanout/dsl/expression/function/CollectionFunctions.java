package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.runtime.JsonOrder;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.expression.runtime.Operators;
import dev.fanout.internal.json.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;

/** jq's functions of arrays and objects that depend on {@link JsonOrder}, or would be quadratic if defined in jq. */
public final class CollectionFunctions {
    private CollectionFunctions() {}

    public static void addTo(Map<String, Function> functions) {
        functions.put("add/0", FunctionAdapters.of(CollectionFunctions::addAll));
        functions.put("has/1", FunctionAdapters.ofValues((in, args) -> BooleanNode.valueOf(hasKey(in, args[0]))));
        functions.put("contains/1", FunctionAdapters.ofValues((in, args) -> {
            if (in.getNodeType() != args[0].getNodeType() || (in.isBoolean() && !in.equals(args[0]))) {
                throw new JsonQueryTypeException("%s and %s cannot have their containment checked", in, args[0]);
            }
            return BooleanNode.valueOf(contains(in, args[0]));
        }));
        functions.put(
                "group_by/1",
                (scope, args, in, path, output, version) -> output.emit(groupBy(scope, args.get(0), in), null));
    }

    private static JsonNode addAll(JsonNode container) throws JsonQueryException {
        if (!container.isContainerNode()) {
            throw new JsonQueryTypeException("Cannot iterate over %s", container);
        }
        List<JsonNode> values =
                Json.streamValues(container).filter(value -> !value.isNull()).toList();
        if (values.isEmpty()) {
            return NullNode.instance;
        }
        if (values.stream().allMatch(JsonNode::isTextual)) {
            return TextNode.valueOf(values.stream().map(JsonNode::asText).collect(Collectors.joining()));
        }
        if (values.stream().allMatch(JsonNode::isArray)) {
            return Json.createArray()
                    .addAll(values.stream().flatMap(Json::streamValues).toList());
        }
        if (values.stream().allMatch(JsonNode::isObject)) {
            ObjectNode merged = Json.createObject();
            values.forEach(value -> merged.setAll((ObjectNode) value));
            return merged;
        }
        JsonNode sum = NullNode.instance;
        for (JsonNode value : values) {
            sum = Operators.add(sum, value);
        }
        return sum;
    }

    private static boolean hasKey(JsonNode container, JsonNode key) throws JsonQueryException {
        if (container.isObject() && key.isTextual()) {
            return container.has(key.asText());
        }
        if (container.isArray() && key.isNumber()) {
            return container.has((int) key.doubleValue());
        }
        if (container.isNull()) {
            return false;
        }
        throw new JsonQueryTypeException(
                "Cannot check whether %s has a %s key", container.getNodeType(), key.getNodeType());
    }

    private static boolean contains(JsonNode whole, JsonNode part) {
        OperationLimit.recordOperation();
        if (whole.isTextual() && part.isTextual()) {
            return whole.asText().contains(part.asText());
        }
        if (whole.isArray() && part.isArray()) {
            return Json.streamValues(part)
                    .allMatch(item -> Json.streamValues(whole).anyMatch(other -> contains(other, item)));
        }
        if (whole.isObject() && part.isObject()) {
            return part.properties().stream()
                    .allMatch(member ->
                            whole.has(member.getKey()) && contains(whole.get(member.getKey()), member.getValue()));
        }
        return JsonOrder.INSTANCE.compare(whole, part) == 0;
    }

    private static JsonNode groupBy(Scope scope, Expression keyExpression, JsonNode items) throws JsonQueryException {
        if (!items.isArray()) {
            throw new JsonQueryTypeException("%s cannot be sorted, as it is not an array", items);
        }
        Map<JsonNode, ArrayNode> groups = new TreeMap<>(JsonOrder.INSTANCE);
        for (JsonNode item : items) {
            ArrayNode key = Json.createArray();
            keyExpression.apply(scope, item, key::add);
            groups.computeIfAbsent(key, unused -> Json.createArray()).add(item);
        }
        return Json.createArray().addAll(groups.values());
    }
}
