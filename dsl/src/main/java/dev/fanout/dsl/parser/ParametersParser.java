package dev.fanout.dsl.parser;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.params.JobParameter;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.params.ParameterType;
import dev.fanout.internal.json.Json;
import java.util.List;
import java.util.Map;

/** Parses {@code params}. */
final class ParametersParser {
    static final List<String> KEYS = List.of("type", "default", "description");

    private static final int MAX_COUNT = 100;

    private ParametersParser() {}

    static JobParameters parse(YamlMap job) {
        Map<String, YamlValue> members =
                job.find("params").map(YamlValue::getMembers).orElse(Map.of());
        if (members.size() > MAX_COUNT) {
            throw job.require("params").createError("a job may have " + MAX_COUNT + " parameters at most");
        }
        return new JobParameters(members.values().stream()
                .map(value -> parseParameter(value, job.find("schedule").isPresent()))
                .toList());
    }

    private static JobParameter parseParameter(YamlValue value, boolean isScheduled) {
        String name = value.getKey();
        if (!name.matches("[A-Za-z_]\\w{0,62}")) {
            throw value.createError("a parameter's name has letters, digits and _, as in customer_id; found " + name);
        }
        YamlMap keys = value.asMap(KEYS);
        if (isScheduled && keys.find("default").isEmpty()) {
            throw value.createError("parameter " + name + " needs a default, which scheduled runs use");
        }
        ParameterType type = ParameterType.fromLabel(keys.require("type").requireOneOf(ParameterType.LABELS));
        return new JobParameter(
                name,
                type,
                keys.find("default")
                        .map(defaultValue -> parseDefault(defaultValue, type))
                        .orElse(null),
                keys.find("description").map(YamlValue::getText).orElse(""));
    }

    private static JsonNode parseDefault(YamlValue value, ParameterType type) {
        return type.convertValue(value.isList() ? parseLiteral(value) : TextNode.valueOf(value.getText()))
                .orElseThrow(() -> value.createError("default must be " + type.getDescription()));
    }

    private static JsonNode parseLiteral(YamlValue value) {
        if (value.isList()) {
            return Json.createArray()
                    .addAll(value.asList().stream()
                            .map(ParametersParser::parseLiteral)
                            .toList());
        }
        if (value.isMap()) {
            ObjectNode object = Json.createObject();
            value.getMembers().forEach((name, member) -> object.set(name, parseLiteral(member)));
            return object;
        }
        return value.parseConstant().orElseGet(() -> TextNode.valueOf(value.getText()));
    }
}
