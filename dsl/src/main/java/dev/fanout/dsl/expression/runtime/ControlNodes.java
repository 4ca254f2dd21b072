package dev.fanout.dsl.expression.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.PathOutput;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.path.Path;
import org.jspecify.annotations.Nullable;

/** The nodes of a jq program that control its flow: pipes, bindings, folds, errors, labels and functions. */
public final class ControlNodes {
    private ControlNodes() {}

    public record Definition(String name, List<String> parameters, Expression body) {
        public String getSignature() {
            return name + "/" + parameters.size();
        }

        /** Each argument is a closure over the caller's scope. */
        public Function createFunction(Scope closure) {
            Scope ownScope = Scope.newChildScope(closure);
            List<String> keys =
                    parameters.stream().map(parameter -> parameter + "/0").toList();
            Function function = (caller, arguments, in, path, output, version) -> {
                Scope scope = Scope.newChildScope(ownScope);
                for (int i = 0; i < keys.size(); i++) {
                    Expression argument = arguments.get(i);
                    storeFunction(
                            scope,
                            keys.get(i),
                            (unused, none, value, at, results, ignored) ->
                                    argument.apply(caller, value, at, results, false));
                }
                body.apply(scope, in, path, output, false);
            };
            storeFunction(ownScope, getSignature(), function);
            return function;
        }
    }

    /** Functions are stored as values, because {@link Scope#getFunction} builds its key anew at every call. */
    private static void storeFunction(Scope scope, String signature, Function function) {
        scope.setValue(signature, new POJONode(function));
    }

    /** Unwinds to one activation of a label, which {@code token} identifies. {@code try} does not catch it. */
    private static final class BreakSignal extends RuntimeException {
        private final transient JsonNode token;

        BreakSignal(JsonNode token) {
            super(null, null, false, false);
            this.token = token;
        }
    }

    /** The state of a {@code reduce} or {@code foreach}. */
    private static final class Accumulator {
        private JsonNode value;

        Accumulator(JsonNode value) {
            this.value = value;
        }
    }

    public static Expression pipe(Expression left, Expression right) {
        return (scope, in, path, output, requirePath) -> left.apply(
                scope, in, path, (value, at) -> right.apply(scope, value, at, output, requirePath), requirePath);
    }

    public static Expression bind(Expression source, Destructuring patterns, Expression body) {
        return (scope, in, path, output, requirePath) -> source.apply(
                scope,
                in,
                value -> patterns.bind(scope, value, inner -> body.apply(inner, in, path, output, requirePath)));
    }

    /** {@code foreach}, or {@code reduce} if {@code extract} is null. An update with no value makes the state null. */
    public static Expression fold(
            Expression source,
            Destructuring patterns,
            Expression initial,
            Expression update,
            @Nullable Expression extract) {
        return (scope, in, path, output, requirePath) -> initial.apply(scope, in, first -> {
            Accumulator state = new Accumulator(first);
            Destructuring.Body step = inner -> {
                JsonNode previous = state.value;
                state.value = NullNode.instance;
                update.apply(inner, previous, next -> {
                    state.value = next;
                    if (extract != null) {
                        extract.apply(inner, next, null, output, false);
                    }
                });
            };
            source.apply(scope, in, item -> patterns.bind(scope, item, step));
            if (extract == null) {
                output.emit(state.value, null);
            }
        });
    }

    /** Catches the errors of {@code body} only, and not those of the nodes that consume its values. */
    public static Expression tryCatch(Expression body, @Nullable Expression handler) {
        return (scope, in, path, output, requirePath) -> {
            AtomicBoolean isDownstream = new AtomicBoolean();
            PathOutput tracked = (value, at) -> {
                isDownstream.set(true);
                output.emit(value, at);
                isDownstream.set(false);
            };
            try {
                body.apply(scope, in, path, tracked, requirePath);
            } catch (JsonQueryException e) {
                if (isDownstream.get()) {
                    throw e;
                }
                if (handler != null) {
                    handler.apply(scope, e.getMessageAsJsonNode(), null, output, requirePath);
                }
            }
        };
    }

    public static Expression label(String name, Expression body) {
        return (scope, in, path, output, requirePath) -> runBreakable(token -> {
            Scope inner = Scope.newChildScope(scope);
            inner.setValue("*" + name, token);
            body.apply(inner, in, path, output, requirePath);
        });
    }

    public static Expression breakTo(String label) {
        return (scope, in, path, output, requirePath) -> {
            throw new BreakSignal(scope.getValue("*" + label));
        };
    }

    public static Expression define(Definition definition, Expression rest) {
        return (scope, in, path, output, requirePath) -> {
            Scope inner = Scope.newChildScope(scope);
            storeFunction(inner, definition.getSignature(), definition.createFunction(scope));
            rest.apply(inner, in, path, output, requirePath);
        };
    }

    /** Calls a function or a parameter that the program defines. */
    public static Expression callLocal(String name, List<Expression> arguments) {
        String signature = name + "/" + arguments.size();
        return (scope, in, path, output, requirePath) -> {
            OperationLimit.recordOperation();
            Function function = (Function) ((POJONode) scope.getValue(signature)).getPojo();
            function.apply(scope, arguments, in, path, output, Versions.JQ_1_7);
        };
    }

    /** Emits the first {@code count} values of {@code source}, at least one, and then stops it. */
    public static void emitFirst(
            double count, Expression source, Scope scope, JsonNode in, @Nullable Path path, PathOutput output)
            throws JsonQueryException {
        AtomicLong emitted = new AtomicLong();
        runBreakable(token -> source.apply(
                scope,
                in,
                path,
                (value, at) -> {
                    output.emit(value, at);
                    if ((double) emitted.incrementAndGet() >= count) {
                        throw new BreakSignal(token);
                    }
                },
                false));
    }

    private interface Breakable {
        void run(JsonNode token) throws JsonQueryException;
    }

    @SuppressWarnings("ReferenceEquality") // Each activation has a token of its own.
    private static void runBreakable(Breakable body) throws JsonQueryException {
        JsonNode token = new TextNode("");
        try {
            body.run(token);
        } catch (BreakSignal signal) {
            if (signal.token != token) {
                throw signal;
            }
        }
    }
}
