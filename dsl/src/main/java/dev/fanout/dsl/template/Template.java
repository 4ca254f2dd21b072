package dev.fanout.dsl.template;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Text with placeholders: {@code ${line.id}} is the expression {@code $line.id}, and {@code ${env.NAME}} a secret. */
public record Template(List<Part> parts) {
    private static final Pattern SECRET = Pattern.compile("env\\.([A-Za-z_]\\w*)");
    private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*");
    private static final Pattern RAW = Pattern.compile("\\|\\s*raw$");
    private static final Pattern OPTIONAL = Pattern.compile("\\$(page|run\\.previous)\\b.*", Pattern.DOTALL);

    public sealed interface Part {}

    public record Literal(String text) implements Part {}

    public record Secret(String name) implements Part {
        @Override
        public String toString() {
            return "${env." + name + "}";
        }
    }

    public record Placeholder(Expression expression) implements Part {
        /** Evaluates the expression. The result may be a JSON null. */
        public JsonNode evaluate(Variables variables) {
            return expression.evaluateSingle(variables, NullNode.instance);
        }

        public JsonNode evaluateNonNull(Variables variables) {
            JsonNode value = evaluate(variables);
            if (value.isNull()) {
                throw StepException.permanent(ErrorCode.EXPRESSION, this + " is null");
            }
            return value;
        }

        /** Returns true if the expression ends in {@code | raw}, so that its value may be several segments of a path. */
        public boolean isRaw() {
            return RAW.matcher(expression.toString()).find();
        }

        @Override
        public String toString() {
            return "${" + expression.toString().substring(1) + "}";
        }
    }

    /** Parses text, in which <code>$${</code> stands for a literal <code>${</code>. */
    public static Template parse(String text) {
        List<Part> parts = new ArrayList<>();
        StringBuilder literal = new StringBuilder();
        int index = 0;
        while (index < text.length()) {
            if (text.startsWith("$${", index)) {
                literal.append("${");
                index += 3;
            } else if (text.startsWith("${", index)) {
                flushLiteral(literal, parts);
                int end = findClosingBrace(text, index + 2);
                parts.add(parsePlaceholder(text.substring(index + 2, end).strip()));
                index = end + 1;
            } else {
                literal.append(text.charAt(index++));
            }
        }
        flushLiteral(literal, parts);
        return new Template(List.copyOf(parts));
    }

    private static void flushLiteral(StringBuilder literal, List<Part> parts) {
        if (!literal.isEmpty()) {
            parts.add(new Literal(literal.toString()));
            literal.setLength(0);
        }
    }

    private static int findClosingBrace(String text, int startIndex) {
        int depth = 0;
        boolean inString = false;
        for (int index = startIndex; index < text.length(); index++) {
            char c = text.charAt(index);
            if (c == '"') {
                inString = !inString;
            } else if (inString) {
                index += c == '\\' ? 1 : 0;
            } else if (c == '{') {
                depth++;
            } else if (c == '}' && depth-- == 0) {
                return index;
            }
        }
        throw new BadInputException("a placeholder has no closing }");
    }

    private static Part parsePlaceholder(String content) {
        Matcher secret = SECRET.matcher(content);
        if (secret.matches()) {
            return new Secret(secret.group(1));
        }
        if (secret.lookingAt()) {
            throw new BadInputException("a secret never reaches jq, so it must stand alone: ${" + secret.group() + "}");
        }
        if (!NAME.matcher(content).lookingAt()) {
            throw new BadInputException(
                    "a placeholder starts with a name and no $, as in ${line.id}; found ${" + content + "}");
        }
        return new Placeholder(Expression.compile("$" + content));
    }

    /** Returns the placeholder if the template consists of exactly one. */
    public Optional<Placeholder> findSolePlaceholder() {
        return parts.size() == 1 && parts.get(0) instanceof Placeholder solePlaceholder
                ? Optional.of(solePlaceholder)
                : Optional.empty();
    }

    /** Returns true if the first part is exactly {@code ${page}}. */
    public boolean startsWithPage() {
        return !parts.isEmpty()
                && parts.get(0) instanceof Placeholder first
                && first.expression().toString().equals("$page");
    }

    /**
     * Returns true if the template is only a null {@code $page} or {@code $run.previous}, which omits the parameter.
     */
    public boolean isOmitted(Variables variables) {
        return findSolePlaceholder()
                .filter(solePlaceholder -> OPTIONAL.matcher(
                                solePlaceholder.expression().toString())
                        .matches())
                .filter(solePlaceholder -> solePlaceholder.evaluate(variables).isNull())
                .isPresent();
    }

    /** Evaluates the template. A sole placeholder keeps its JSON type; any other template evaluates to a string. */
    public JsonNode evaluate(Variables variables, UnaryOperator<String> secrets) {
        return findSolePlaceholder()
                .map(solePlaceholder -> solePlaceholder.evaluateNonNull(variables))
                .orElseGet(() -> TextNode.valueOf(render(variables, secrets)));
    }

    public String render(Variables variables, UnaryOperator<String> secrets) {
        StringBuilder text = new StringBuilder();
        for (Part part : parts) {
            text.append(renderPart(part, variables, secrets));
        }
        return text.toString();
    }

    public static String renderPart(Part part, Variables variables, UnaryOperator<String> secrets) {
        if (part instanceof Placeholder placeholder) {
            return Json.toText(placeholder.evaluateNonNull(variables));
        }
        return part instanceof Secret secret ? secrets.apply(secret.name()) : ((Literal) part).text();
    }

    public <P extends Part> Stream<P> filterParts(Class<P> type) {
        return parts.stream().filter(type::isInstance).map(type::cast);
    }
}
