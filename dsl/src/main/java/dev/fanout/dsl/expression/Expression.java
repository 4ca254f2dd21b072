package dev.fanout.dsl.expression;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.runtime.MissingColumnException;
import dev.fanout.dsl.expression.runtime.OperationLimit;
import dev.fanout.dsl.expression.syntax.JqLexer;
import dev.fanout.dsl.expression.syntax.JqParser;
import dev.fanout.dsl.expression.syntax.References;
import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.thisptr.jackson.jq.exception.JsonQueryException;
import net.thisptr.jackson.jq.internal.misc.JsonNodeUtils;

/** A compiled jq expression. Thread-safe. */
public final class Expression {

    private static final Pattern BARE_NON_ASCII_KEY = Pattern.compile("\\.(\\w*[\\p{L}&&[^\\p{ASCII}]][\\p{L}\\w]*)");

    private final String source;
    private final net.thisptr.jackson.jq.Expression tree;
    private final References references = new References();

    private Expression(String source) {
        this.source = source;
        this.tree = JqParser.parseProgram(source, FunctionRegistry.FUNCTIONS, references);
    }

    /** Compiles an expression, or throws a {@link BadInputException} with the likely fix. */
    public static Expression compile(String source) {
        try {
            return new Expression(source);
        } catch (JqLexer.SyntaxException e) {
            throw new BadInputException(
                    "`" + Strings.abbreviate(source, 200) + "` is not valid jq" + buildSyntaxHint(source, e), e);
        } catch (StackOverflowError e) {
            throw new BadInputException("the expression is nested too deeply", e);
        }
    }

    private static String buildSyntaxHint(String source, JqLexer.SyntaxException failure) {
        Matcher key = BARE_NON_ASCII_KEY.matcher(source);
        if (key.find()) {
            return "; write .\"" + key.group(1) + "\" instead of " + key.group();
        }
        if (source.contains("${")) {
            return "; this is an expression already, so write $line.id instead of ${line.id}";
        }
        if (source.contains("'")) {
            return "; jq's strings take double quotes";
        }
        return ": " + failure.getMessage();
    }

    /** Returns the names of the free variables. */
    public Set<String> getVariableNames() {
        return references.variables.stream()
                .map(VariableReference::variable)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    public Set<VariableReference> getVariableReferences() {
        return Collections.unmodifiableSet(references.variables);
    }

    /** Throws a {@link BadInputException} if it calls an unknown function, or has an invalid literal selector. */
    public void validate() {
        if (!references.errors.isEmpty()) {
            throw new BadInputException(references.errors.get(0));
        }
    }

    public boolean buildsObjects() {
        return references.buildsObjects;
    }

    /** Evaluates the expression and returns all of its outputs. */
    public List<JsonNode> evaluateAll(Variables scope, JsonNode input) {
        List<JsonNode> values = new ArrayList<>(1);
        OperationLimit.reset();
        try {
            tree.apply(scope.newScope(), input, value -> {
                if (values.size() == OperationLimit.MAX_VALUES) {
                    throw new LimitException(quoteSource(), OperationLimit.MAX_VALUES, "values");
                }
                values.add(Json.isNaN(value) ? NullNode.instance : value);
            });
        } catch (StepException | CancellationException e) {
            throw e;
        } catch (JsonQueryException | RuntimeException e) {
            throw StepException.retryable(
                    ErrorCode.EXPRESSION,
                    quoteSource() + " failed: " + Strings.abbreviate(String.valueOf(e.getMessage()), 450));
        } catch (StackOverflowError e) {
            throw StepException.permanent(
                    ErrorCode.EXPRESSION, quoteSource() + " recurses past the limit of the stack");
        }
        return values;
    }

    /** Returns the error if evaluating it reads a column that a CSV row lacks. Any other error is ignored. */
    public Optional<String> findMissingColumn(Variables scope, JsonNode input) {
        OperationLimit.reset();
        try {
            tree.apply(scope.newScope(), input, value -> {});
            return Optional.empty();
        } catch (MissingColumnException e) {
            return Optional.of(e.getOriginalMessage());
        } catch (JsonQueryException e) {
            return Optional.empty();
        }
    }

    /** Returns the single output, or JSON null if there is none. Throws if there are several. */
    public JsonNode evaluateSingle(Variables scope, JsonNode input) {
        List<JsonNode> values = evaluateAll(scope, input);
        if (values.size() > 1) {
            throw StepException.retryable(
                    ErrorCode.EXPRESSION,
                    quoteSource()
                            + " yields several values where one is needed; use first(…), or […] to keep them all");
        }
        return values.isEmpty() ? NullNode.instance : values.get(0);
    }

    /** Returns true if any output is neither false nor null. */
    public boolean evaluateCondition(Variables scope, JsonNode input) {
        return evaluateAll(scope, input).stream().anyMatch(JsonNodeUtils::asBoolean);
    }

    private String quoteSource() {
        return "`" + Strings.abbreviate(source, 120) + "`";
    }

    @Override
    public String toString() {
        return source;
    }
}
