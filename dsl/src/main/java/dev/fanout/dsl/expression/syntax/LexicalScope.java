package dev.fanout.dsl.expression.syntax;

import dev.fanout.dsl.expression.function.HtmlFunctions;
import dev.fanout.dsl.expression.runtime.ControlNodes;
import dev.fanout.dsl.expression.runtime.ValueNodes;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import org.jspecify.annotations.Nullable;

/** The variables, functions and labels that are in scope at the parser's position. It resolves names to nodes. */
final class LexicalScope {
    /** jq's functions for input, output and the process, and the special functions of the C maths library. */
    private static final Set<String> UNSUPPORTED =
            Set.of(("env input inputs input_filename input_line_number debug stderr"
                            + " halt halt_error modulemeta get_search_list get_prog_origin get_jq_origin"
                            + " erf erfc gamma lgamma lgamma_r tgamma j0 j1 jn y0 y1 yn")
                    .split(" "));

    /** Variables are stored as {@code $name}, functions as {@code name/arity} and labels as {@code *name}. */
    private final List<String> names = new ArrayList<>();

    private final Map<String, Function> builtins;
    private final References references;

    LexicalScope(Map<String, Function> builtins, References references) {
        this.builtins = builtins;
        this.references = references;
    }

    /** Runs {@code parser} with additional names in scope. */
    <T> T declare(Collection<String> declared, Supplier<T> parser) {
        names.addAll(declared);
        T result = parser.get();
        names.subList(names.size() - declared.size(), names.size()).clear();
        return result;
    }

    /** {@code member} is the field that is read from the variable immediately, if there is one. */
    Expression resolveVariable(String name, @Nullable String member) {
        if (name.equals("__loc__")) {
            return new ValueNodes.Literal(
                    Json.createObject().put("file", "<top-level>").put("line", 1));
        }
        if (!names.contains("$" + name)) {
            references.variables.add(new VariableReference(name, member));
        }
        return ValueNodes.readVariable(name);
    }

    Expression resolveBreak(String label) {
        if (!names.contains("*" + label)) {
            return recordError("break $" + label + " needs an enclosing label $" + label);
        }
        return ControlNodes.breakTo(label);
    }

    Expression resolveCall(String name, List<Expression> arguments) {
        String signature = name + "/" + arguments.size();
        if (names.contains(signature)) {
            return ControlNodes.callLocal(name, arguments);
        }
        Function builtin = builtins.get(signature);
        if (builtin == null) {
            return recordError(describeUnknown(name, arguments.size(), builtins.keySet()));
        }
        if (signature.equals("css/1") && arguments.get(0) instanceof ValueNodes.Literal selector) {
            try {
                HtmlFunctions.parseSelector(selector.value().asText());
            } catch (JsonQueryException e) {
                return recordError(e.getOriginalMessage());
            }
        }
        return (scope, in, path, output, requirePath) ->
                builtin.apply(scope, arguments, in, path, output, Versions.JQ_1_7);
    }

    void recordObjectConstruction() {
        references.buildsObjects = true;
    }

    /** Returns a node that fails with {@code message}. */
    private Expression recordError(String message) {
        references.errors.add(message);
        return (scope, in, path, output, requirePath) -> {
            throw new JsonQueryException(message);
        };
    }

    /** Returns the error message for a call that matches none of {@code signatures}. */
    private static String describeUnknown(String name, int argumentCount, Set<String> signatures) {
        if (UNSUPPORTED.contains(name)) {
            return "jq's function " + name + " is not supported"
                    + (name.equals("env") ? "; a secret is written ${env.NAME}, and only in a request" : "");
        }
        List<String> names = signatures.stream()
                .map(signature -> signature.substring(0, signature.lastIndexOf('/')))
                .filter(known -> !known.startsWith("_"))
                .sorted()
                .toList();
        if (names.contains(name)) {
            return "the function " + name + " does not take " + argumentCount + " arguments; jq separates them with ;";
        }
        return "unknown function " + name
                + NameSuggester.suggest(name, names)
                        .orElse("; write ." + name + " for a member, $" + name + " for a step's row, or '\"" + name
                                + "\"' for text");
    }
}
