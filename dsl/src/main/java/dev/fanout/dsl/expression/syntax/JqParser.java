package dev.fanout.dsl.expression.syntax;

import dev.fanout.dsl.expression.function.PathFunctions;
import dev.fanout.dsl.expression.runtime.ControlNodes;
import dev.fanout.dsl.expression.runtime.Destructuring;
import dev.fanout.dsl.expression.runtime.Operators;
import dev.fanout.dsl.expression.runtime.ValueNodes;
import dev.fanout.dsl.expression.syntax.JqLexer.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.internal.misc.Pair;
import net.thisptr.jackson.jq.internal.tree.Conditional;
import net.thisptr.jackson.jq.internal.tree.ThisObject;
import net.thisptr.jackson.jq.internal.tree.Tuple;
import net.thisptr.jackson.jq.internal.tree.binaryop.AlternativeOperatorExpression;
import net.thisptr.jackson.jq.internal.tree.binaryop.BooleanAndExpression;
import net.thisptr.jackson.jq.internal.tree.binaryop.BooleanOrExpression;

/**
 * Parses jq 1.7's grammar into nodes for jackson-jq's runtime. jackson-jq's own parser is not used: it gives {@code
 * and}, {@code or}, {@code //}, {@code as} and {@code try} the wrong precedence, and rounds number literals.
 */
public final class JqParser {
    /** Binary operators, from the lowest precedence to the highest. */
    private static final List<Set<String>> PRECEDENCE = List.of(
            Set.of("//"),
            Set.of("=", "|=", "+=", "-=", "*=", "/=", "%=", "//="),
            Set.of("or"),
            Set.of("and"),
            Set.of("==", "!=", "<", "<=", ">", ">="),
            Set.of("+", "-"),
            Set.of("*", "/", "%"));

    private static final int LAST_RIGHT_ASSOCIATIVE_LEVEL = 1;
    private static final Expression IDENTITY = new ThisObject();

    private final JqLexer lexer;
    private final LexicalScope scope;
    private final JqTermParser terms;
    private final boolean allowsPipeInTry;

    /** In an object's value a comma ends the expression. */
    private boolean isCommaOperator = true;

    private JqParser(JqLexer lexer, LexicalScope scope, boolean allowsPipeInTry) {
        this.lexer = lexer;
        this.scope = scope;
        this.allowsPipeInTry = allowsPipeInTry;
        terms = new JqTermParser(lexer, scope, this);
    }

    /** Parses a program, and adds what it reads to {@code references}. */
    public static Expression parseProgram(String source, Map<String, Function> builtins, References references) {
        JqLexer lexer = new JqLexer(source);
        try {
            return new JqParser(lexer, new LexicalScope(builtins, references), false).parseToEnd();
        } catch (JqLexer.SyntaxException e) {
            if (!lexer.isAt("catch")) {
                throw e;
            }
            references.errors.clear();
            // jq rejects `try a | b catch c`, which has only one possible meaning.
            return new JqParser(new JqLexer(source), new LexicalScope(builtins, references), true).parseToEnd();
        }
    }

    /** Parses a sequence of definitions, and adds each to {@code builtins} before it parses the next. */
    public static void parseLibrary(String source, Map<String, Function> builtins) {
        JqLexer lexer = new JqLexer(source);
        References references = new References();
        JqParser parser = new JqParser(lexer, new LexicalScope(builtins, references), false);
        while (lexer.getKind() != Kind.END) {
            lexer.expect("def");
            ControlNodes.Definition definition = parser.parseDefinition();
            builtins.put(definition.getSignature(), definition.createFunction(Scope.newEmptyScope()));
        }
        if (!references.errors.isEmpty()) {
            throw new IllegalStateException("the library has errors: " + references.errors);
        }
    }

    private Expression parseToEnd() {
        Expression program = parsePipe();
        lexer.expect(Kind.END, "an operator");
        return program;
    }

    /** Parses an expression between delimiters, up to and including {@code closer}. */
    Expression parseUntil(String closer) {
        Expression expression = parseNested(true);
        lexer.expect(closer);
        return expression;
    }

    Expression parseNested(boolean allowsComma) {
        boolean outer = isCommaOperator;
        isCommaOperator = allowsComma;
        Expression expression = parsePipe();
        isCommaOperator = outer;
        return expression;
    }

    private Expression parsePipe() {
        List<Expression> items = new ArrayList<>();
        do {
            items.add(parseBinary(0));
        } while (isCommaOperator && lexer.accept(","));
        Expression left = items.size() == 1 ? items.get(0) : new Tuple(items);
        return lexer.accept("|") ? ControlNodes.pipe(left, parsePipe()) : left;
    }

    private Expression parseBinary(int level) {
        if (level == PRECEDENCE.size()) {
            return parseOperand(true);
        }
        Expression left = parseBinary(level + 1);
        while (PRECEDENCE.get(level).contains(lexer.getText()) && lexer.isAt(lexer.getText())) {
            String operator = lexer.advance();
            left = combine(operator, left, parseBinary(level <= LAST_RIGHT_ASSOCIATIVE_LEVEL ? level : level + 1));
        }
        return left;
    }

    private static Expression combine(String operator, Expression left, Expression right) {
        return switch (operator) {
            case "//" -> new AlternativeOperatorExpression(left, right);
            case "or" -> new BooleanOrExpression(left, right);
            case "and" -> new BooleanAndExpression(left, right);
            case "=" -> PathFunctions.assign(left, right, null);
            case "|=" -> PathFunctions.update(left, right);
            case "+=", "-=", "*=", "/=", "%=", "//=" ->
                PathFunctions.assign(left, right, Operators.forSymbol(operator.substring(0, operator.length() - 1)));
            default -> ValueNodes.applyOperator(left, right, Operators.forSymbol(operator));
        };
    }

    /** A definition, a label and a binding extend as far to the right as they can. */
    private Expression parseOperand(boolean allowsBinding) {
        if (lexer.accept("def")) {
            ControlNodes.Definition definition = parseDefinition();
            return ControlNodes.define(definition, scope.declare(List.of(definition.getSignature()), this::parsePipe));
        }
        if (lexer.accept("label")) {
            String label = lexer.expect(Kind.VARIABLE, "a label such as $out");
            lexer.expect("|");
            return ControlNodes.label(label, scope.declare(List.of("*" + label), this::parsePipe));
        }
        if (lexer.accept("-")) {
            return ValueNodes.negate(parseOperand(allowsBinding));
        }
        Expression term = terms.parseSuffixes(parsePrimary());
        if (!allowsBinding || !lexer.accept("as")) {
            return term;
        }
        Destructuring patterns = terms.parsePatterns();
        lexer.expect("|");
        return ControlNodes.bind(term, patterns, scope.declare(patterns.getScopeNames(), this::parsePipe));
    }

    private Expression parsePrimary() {
        if (lexer.accept("if")) {
            return parseConditional();
        }
        if (lexer.accept("try")) {
            Expression body = allowsPipeInTry ? parsePipe() : parseOperand(true);
            return ControlNodes.tryCatch(body, lexer.accept("catch") ? parseOperand(true) : null);
        }
        if (lexer.accept("break")) {
            return scope.resolveBreak(lexer.expect(Kind.VARIABLE, "a label such as $out"));
        }
        return lexer.isAt("reduce") || lexer.isAt("foreach") ? parseFold() : terms.parseTerm();
    }

    private Expression parseConditional() {
        List<Pair<Expression, Expression>> branches = new ArrayList<>();
        do {
            branches.add(Pair.of(parseUntil("then"), parseNested(true)));
        } while (lexer.accept("elif"));
        Expression otherwise = lexer.accept("else") ? parseNested(true) : IDENTITY;
        lexer.expect("end");
        return new Conditional(branches, otherwise);
    }

    private Expression parseFold() {
        boolean isReduce = lexer.advance().equals("reduce");
        Expression source = parseOperand(false);
        lexer.expect("as");
        Destructuring patterns = terms.parsePatterns();
        lexer.expect("(");
        Expression initial = parseUntil(";");
        return scope.declare(patterns.getScopeNames(), () -> {
            Expression update = parseNested(true);
            Expression extract = !isReduce && lexer.accept(";") ? parseNested(true) : IDENTITY;
            lexer.expect(")");
            return ControlNodes.fold(source, patterns, initial, update, isReduce ? null : extract);
        });
    }

    /** A parameter {@code $name} is a function parameter whose values are bound to a variable of the same name. */
    private ControlNodes.Definition parseDefinition() {
        String name = lexer.expect(Kind.IDENTIFIER, "a function's name");
        List<String> parameters = new ArrayList<>();
        List<String> valueParameters = new ArrayList<>();
        if (lexer.accept("(")) {
            do {
                boolean isValue = lexer.getKind() == Kind.VARIABLE;
                String parameter = isValue ? lexer.advance() : lexer.expect(Kind.IDENTIFIER, "a parameter");
                parameters.add(parameter);
                if (isValue) {
                    valueParameters.add(0, parameter);
                }
            } while (lexer.accept(";"));
            lexer.expect(")");
        }
        lexer.expect(":");
        List<String> declared = new ArrayList<>(List.of(name + "/" + parameters.size()));
        parameters.forEach(parameter -> declared.add(parameter + "/0"));
        valueParameters.forEach(parameter -> declared.add("$" + parameter));
        Expression body = scope.declare(declared, () -> parseUntil(";"));
        for (String parameter : valueParameters) {
            body = ControlNodes.bind(
                    ControlNodes.callLocal(parameter, List.of()), Destructuring.ofVariable(parameter), body);
        }
        return new ControlNodes.Definition(name, parameters, body);
    }
}
