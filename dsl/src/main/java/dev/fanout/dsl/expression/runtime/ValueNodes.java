package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.internal.json.Json;
import java.util.List;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.PathOutput;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.exception.JsonQueryTypeException;
import net.thisptr.jackson.jq.path.Path;

/** The nodes of a jq program that read or build values. */
public final class ValueNodes {
    private ValueNodes() {}

    public record Literal(JsonNode value) implements Expression {
        @Override
        public void apply(Scope scope, JsonNode in, Path path, PathOutput output, boolean requirePath)
                throws JsonQueryException {
            output.emit(value, null);
        }
    }

    public record Member(Expression key, Expression value) {}

    public static Expression readVariable(String name) {
        return (scope, in, path, output, requirePath) -> {
            JsonNode value = scope.getValue(name);
            if (value == null) {
                throw new JsonQueryException("$" + name + " is not defined");
            }
            output.emit(value, null);
        };
    }

    public static Expression applyOperator(Expression left, Expression right, Operators.Operator operator) {
        return (scope, in, path, output, requirePath) -> right.apply(
                scope, in, second -> left.apply(scope, in, first -> output.emit(operator.apply(first, second), null)));
    }

    public static Expression negate(Expression operand) {
        return (scope, in, path, output, requirePath) ->
                operand.apply(scope, in, value -> output.emit(DecimalOperators.negate(value), null));
    }

    /** {@code target[key]}. If {@code isOptional}, a target that cannot be indexed gives no value. */
    public static Expression index(Expression target, Expression key, boolean isOptional) {
        return (scope, in, path, output, requirePath) -> key.apply(scope, in, index -> {
            PathOutput indexer = (parent, parentPath) -> {
                JsonNode child;
                try {
                    child = JsonPaths.getChild(parent, index);
                } catch (MissingColumnException e) {
                    // A path can name a new column, as the target of an assignment does.
                    if (!isOptional && parentPath == null) {
                        throw e;
                    }
                    child = NullNode.instance;
                } catch (JsonQueryException e) {
                    if (!isOptional) {
                        throw e;
                    }
                    return;
                }
                output.emit(child, parentPath == null ? null : JsonPaths.append(parentPath, index));
            };
            target.apply(scope, in, path, indexer, requirePath);
        });
    }

    public static Expression buildObject(List<Member> members) {
        return (scope, in, path, output, requirePath) ->
                emitObjects(members, new JsonNode[2 * members.size()], 0, scope, in, output);
    }

    /** Emits one object for each combination of values. {@code entries} holds the keys and values chosen so far. */
    private static void emitObjects(
            List<Member> members, JsonNode[] entries, int index, Scope scope, JsonNode in, PathOutput output)
            throws JsonQueryException {
        if (index == members.size()) {
            ObjectNode object = Json.createObject();
            for (int i = 0; i < entries.length; i += 2) {
                object.set(entries[i].asText(), entries[i + 1]);
            }
            output.emit(object, null);
            return;
        }
        Member member = members.get(index);
        member.key()
                .apply(
                        scope,
                        in,
                        key -> member.value().apply(scope, in, value -> {
                            if (!key.isTextual()) {
                                throw new JsonQueryTypeException("Cannot use %s as object key", key);
                            }
                            entries[2 * index] = key;
                            entries[2 * index + 1] = value;
                            emitObjects(members, entries, index + 1, scope, in, output);
                        }));
    }
}
