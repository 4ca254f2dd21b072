package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.internal.text.NameSuggester;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables in scope at one location in a job file. Compiles values there and records the variables they use. */
final class SymbolTable {
    private static final Pattern MALFORMED_PLACEHOLDER =
            Pattern.compile("(?:\\$|\\{\\{ *|\\{(?=\\w+\\.\\w+}))((\\w++)(?:\\.\\w+)*+)(?!=)");

    private final List<String> names;
    private final Set<String> usedNames;
    private final @Nullable Set<String> secrets;
    private final List<String> parameterNames;
    private final List<String> otherBranchNames;

    /** Creates a table with no variable. */
    SymbolTable() {
        this(List.of(), new HashSet<>(), null, List.of(), List.of());
    }

    private SymbolTable(
            List<String> names,
            Set<String> usedNames,
            @Nullable Set<String> secrets,
            List<String> parameterNames,
            List<String> otherBranchNames) {
        this.names = names;
        this.usedNames = usedNames;
        this.secrets = secrets;
        this.parameterNames = parameterNames;
        this.otherBranchNames = otherBranchNames;
    }

    static SymbolTable forRun(JobParameters parameters) {
        return forStep(parameters, List.of(), List.of());
    }

    /** {@code otherBranchNames} are the earlier steps that are not among {@code ancestorNames}. */
    static SymbolTable forStep(JobParameters parameters, List<String> ancestorNames, List<String> otherBranchNames) {
        SymbolTable symbols = new SymbolTable(
                        ancestorNames, new HashSet<>(), null, parameters.listNames(), otherBranchNames)
                .withName("run");
        return parameters.declared().isEmpty() ? symbols : symbols.withName(JobParameters.VARIABLE);
    }

    SymbolTable withName(String name) {
        return new SymbolTable(
                Stream.concat(names.stream(), Stream.of(name)).toList(),
                usedNames,
                secrets,
                parameterNames,
                otherBranchNames);
    }

    /** Returns a copy that allows secrets and adds their names to {@code secretNames}. */
    SymbolTable withSecrets(Set<String> secretNames) {
        return new SymbolTable(names, usedNames, secretNames, parameterNames, otherBranchNames);
    }

    /** Returns the variables referenced through this table and all tables derived from it. */
    Set<String> getUsedNames() {
        return Set.copyOf(usedNames);
    }

    Expression compileExpression(YamlValue value) {
        return value.parseWith(source -> validateExpression(Expression.compile(source), value));
    }

    Template compileTemplate(YamlValue value) {
        return value.parseWith(text -> {
            Template template = Template.parse(text);
            template.filterParts(Template.Placeholder.class)
                    .forEach(placeholder -> validateExpression(placeholder.expression(), value));
            template.filterParts(Template.Literal.class).forEach(this::validatePart);
            template.filterParts(Template.Secret.class).forEach(this::validatePart);
            return template;
        });
    }

    ValueTemplate compileValue(YamlValue value) {
        if (value.isList()) {
            return compileItems(value);
        }
        if (value.isMap()) {
            return compileMembers(value);
        }
        return value.parseConstant()
                .<ValueTemplate>map(ValueTemplate.Constant::new)
                .orElseGet(() -> new ValueTemplate.Text(compileTemplate(value)));
    }

    ValueTemplate.Items compileItems(YamlValue list) {
        return new ValueTemplate.Items(
                list.asList().stream().map(this::compileValue).toList());
    }

    ValueTemplate.Members compileMembers(YamlValue map) {
        Map<String, ValueTemplate> members = new LinkedHashMap<>();
        map.getMembers().forEach((name, member) -> members.put(name, compileValue(member)));
        return new ValueTemplate.Members(members);
    }

    private Expression validateExpression(Expression expression, YamlValue value) {
        value.validate(() -> {
            expression.validate();
            for (String variable : expression.getVariableNames()) {
                if (!names.contains(variable)) {
                    throw new BadInputException("unknown variable $" + variable + getVariableHint(variable));
                }
            }
            expression.getVariableReferences().forEach(this::validateParameter);
        });
        usedNames.addAll(expression.getVariableNames());
        if (expression.getVariableReferences().stream().anyMatch(VariableReference::mayReadPreviousTime)) {
            usedNames.add(Step.PREVIOUS_TIME);
        }
        return expression;
    }

    private void validateParameter(VariableReference reference) {
        String name = reference.member();
        if (reference.variable().equals(JobParameters.VARIABLE)
                && !parameterNames.isEmpty()
                && name != null
                && !parameterNames.contains(name)) {
            throw new BadInputException(
                    "unknown parameter " + name + NameSuggester.suggestOrList(name, parameterNames));
        }
    }

    private String getVariableHint(String variable) {
        if (otherBranchNames.contains(variable)) {
            return "; its step is on another branch, and here you can use $" + String.join(", $", names);
        }
        return switch (variable) {
            case "env", "ENV" -> "; a secret is written ${env.NAME}, and only in a request";
            case "page" -> "; it exists only in a request that has page:";
            case JobParameters.VARIABLE -> "; the job declares no params:";
            case Step.CHILDREN -> "; it exists only in a step that has after:";
            case "index" -> "; it exists only in fields";
            case "response" -> "; it exists only where a request's response is read";
            default ->
                names.isEmpty()
                        ? "; only ${env.NAME} is allowed here"
                        : NameSuggester.suggest(variable, names)
                                .orElse("; here you can use $" + String.join(", $", names)
                                        + ". A step's own row is . in its fields");
        };
    }

    private void validatePart(Template.Secret secret) {
        if (secrets == null) {
            throw new BadInputException(
                    "${env." + secret.name() + "} is allowed only in a request, so that it is never stored");
        }
        secrets.add(secret.name());
    }

    private void validatePart(Template.Literal literal) {
        Matcher matcher = MALFORMED_PLACEHOLDER.matcher(literal.text());
        while (matcher.find()) {
            boolean isEscaped = matcher.start() > 0 && literal.text().startsWith("${", matcher.start() - 1);
            // GraphQL has variables with the same syntax, and declares them as $name: Type.
            boolean isDeclared = literal.text().matches("(?s).*\\$" + matcher.group(2) + "\\s*:\\s*[\\[A-Z].*");
            if (!isEscaped
                    && !isDeclared
                    && (names.contains(matcher.group(2)) || matcher.group(1).startsWith("env."))) {
                throw new BadInputException("in text, a placeholder is written ${" + matcher.group(1) + "}");
            }
        }
    }
}
