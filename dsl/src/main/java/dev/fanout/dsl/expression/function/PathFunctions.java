package dev.fanout.dsl.expression.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.dsl.expression.runtime.ControlNodes;
import dev.fanout.dsl.expression.runtime.JsonEditor;
import dev.fanout.dsl.expression.runtime.JsonPaths;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.expression.runtime.Operators;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.PathOutput;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.internal.functions.PathFunction;
import net.thisptr.jackson.jq.path.Path;
import org.jspecify.annotations.Nullable;

/** jq's assignments, and the functions that take or produce paths. */
public final class PathFunctions {
    private static final Function PATH = new PathFunction();

    private PathFunctions() {}

    /** A value that {@code recurse} has yet to visit, or an error that it raises at that point. */
    private record Visit(
            JsonNode value, @Nullable Path path, @Nullable JsonQueryException error) {}

    public static void addTo(Map<String, Function> functions) {
        functions.put("path/1", PATH);
        functions.put(
                "getpath/1",
                (scope, args, in, path, output, version) -> args.get(0).apply(scope, in, keys -> {
                    JsonNode value = JsonPaths.getDescendant(in, keys);
                    Path result = path;
                    for (JsonNode key : keys) {
                        result = result == null ? null : JsonPaths.append(result, key);
                    }
                    output.emit(value, result);
                }));
        functions.put("setpath/2", FunctionAdapters.ofValues((in, args) -> {
            JsonEditor editor = new JsonEditor(in);
            editor.setValue(args[0], args[1]);
            return editor.getRoot();
        }));
        functions.put("delpaths/1", FunctionAdapters.ofValues((in, args) -> {
            JsonEditor editor = new JsonEditor(in);
            editor.deletePaths(JsonPaths.requirePath(args[0]));
            return editor.getRoot();
        }));
        functions.put(
                "_limit/2",
                (scope, args, in, path, output, version) -> args.get(0)
                        .apply(
                                scope,
                                in,
                                count -> ControlNodes.emitFirst(
                                        count.doubleValue(), args.get(1), scope, in, path, output)));
        functions.put(
                "recurse/1", (scope, args, in, path, output, version) -> recurse(scope, args.get(0), in, path, output));
    }

    /** {@code target = source}, or with an {@code operator} an arithmetic assignment such as {@code +=}. */
    public static Expression assign(Expression target, Expression source, Operators.@Nullable Operator operator) {
        return (scope, in, path, output, requirePath) -> source.apply(scope, in, value -> {
            JsonEditor editor = new JsonEditor(in);
            for (JsonNode keys : listPaths(scope, target, in)) {
                editor.setValue(keys, operator == null ? value : operator.apply(editor.getValue(keys), value));
            }
            output.emit(editor.getRoot(), null);
        });
    }

    /** {@code target |= update}. It takes the update's first value, and deletes a path for which there is none. */
    public static Expression update(Expression target, Expression update) {

        return (scope, in, path, output, requirePath) -> {
            JsonEditor editor = new JsonEditor(in);
            List<JsonNode> deleted = new ArrayList<>();
            for (JsonNode keys : listPaths(scope, target, in)) {
                List<JsonNode> values = new ArrayList<>(1);
                ControlNodes.emitFirst(1, update, scope, editor.getValue(keys), null, (value, at) -> values.add(value));
                if (values.isEmpty()) {
                    deleted.add(keys);
                } else {
                    editor.setValue(keys, values.get(0));
                }
            }
            editor.deletePaths(deleted);
            output.emit(editor.getRoot(), null);
        };
    }

    private static List<JsonNode> listPaths(Scope scope, Expression target, JsonNode in) throws JsonQueryException {
        List<JsonNode> paths = new ArrayList<>();
        PATH.apply(scope, List.of(target), in, null, (keys, at) -> paths.add(keys), Versions.JQ_1_7);
        return paths;
    }

    /** Iterative, so that {@code until} and {@code while} are not limited by the thread's stack. */
    private static void recurse(Scope scope, Expression step, JsonNode in, @Nullable Path path, PathOutput output)
            throws JsonQueryException {
        Deque<Visit> stack = new ArrayDeque<>(List.of(new Visit(in, path, null)));
        while (!stack.isEmpty()) {
            OperationLimit.recordOperation();
            Visit visit = stack.pop();
            if (visit.error() != null) {
                throw visit.error();
            }
            output.emit(visit.value(), visit.path());
            List<Visit> children = new ArrayList<>();
            try {
                step.apply(
                        scope,
                        visit.value(),
                        visit.path(),
                        (value, at) -> children.add(new Visit(value, at, null)),
                        false);
            } catch (JsonQueryException e) {
                children.add(new Visit(NullNode.instance, null, e));
            }
            for (int i = children.size() - 1; i >= 0; i--) {
                stack.push(children.get(i));
            }
        }
    }
}
