package dev.fanout.dsl.template;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.internal.json.Json;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A YAML value whose strings may contain placeholders. */
public sealed interface ValueTemplate {
    /** Returns the value with its placeholders substituted; {@code secrets} maps a secret's name to its value. */
    JsonNode evaluate(Variables variables, UnaryOperator<String> secrets);

    /** Evaluates a template that contains no secrets. */
    default JsonNode evaluate(Variables variables) {
        return evaluate(variables, name -> {
            throw new IllegalStateException("the secret " + name + " is outside a request");
        });
    }

    default boolean isOmitted(Variables variables) {
        return false;
    }

    /** Returns every string within it that may contain placeholders. */
    default Stream<Template> listTemplates() {
        if (this instanceof Items list) {
            return list.items().stream().flatMap(ValueTemplate::listTemplates);
        }
        if (this instanceof Members map) {
            return map.members().values().stream().flatMap(ValueTemplate::listTemplates);
        }
        return this instanceof Text text ? Stream.of(text.template()) : Stream.empty();
    }

    record Constant(JsonNode value) implements ValueTemplate {
        @Override
        public JsonNode evaluate(Variables variables, UnaryOperator<String> secrets) {
            return value;
        }
    }

    record Text(Template template) implements ValueTemplate {
        @Override
        public JsonNode evaluate(Variables variables, UnaryOperator<String> secrets) {
            return template.evaluate(variables, secrets);
        }

        @Override
        public boolean isOmitted(Variables variables) {
            return template.isOmitted(variables);
        }
    }

    record Items(List<ValueTemplate> items) implements ValueTemplate {
        @Override
        public JsonNode evaluate(Variables variables, UnaryOperator<String> secrets) {
            ArrayNode array = Json.createArray();
            items.forEach(item -> array.add(item.evaluate(variables, secrets)));
            return array;
        }
    }

    record Members(Map<String, ValueTemplate> members) implements ValueTemplate {
        public static final Members EMPTY = new Members(Map.of());

        @Override
        public JsonNode evaluate(Variables variables, UnaryOperator<String> secrets) {
            ObjectNode object = Json.createObject();
            members.forEach((name, member) -> {
                if (!member.isOmitted(variables)) {
                    object.set(name, member.evaluate(variables, secrets));
                }
            });
            return object;
        }
    }
}
