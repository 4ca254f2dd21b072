package dev.fanout.dsl.expression.syntax;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.runtime.ControlNodes;
import dev.fanout.dsl.expression.runtime.DecimalOperators;
import dev.fanout.dsl.expression.runtime.Destructuring;
import dev.fanout.dsl.expression.runtime.Operators;
import dev.fanout.dsl.expression.runtime.ValueNodes;
import dev.fanout.dsl.expression.syntax.JqLexer.Kind;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import net.thisptr.jackson.jq.Expression;
import net.thisptr.jackson.jq.internal.tree.ArrayConstruction;
import net.thisptr.jackson.jq.internal.tree.RecursionOperator;
import net.thisptr.jackson.jq.internal.tree.ThisObject;
import net.thisptr.jackson.jq.internal.tree.fieldaccess.BracketExtractFieldAccess;

/** Parses jq's terms: literals, paths, calls, constructors and destructuring patterns. */
final class JqTermParser {
    private static final Set<String> KEYWORDS =
            Set.of("then", "elif", "else", "end", "as", "catch", "and", "or", "import", "include", "module");

    private static final Expression NULL = new ValueNodes.Literal(NullNode.instance);

    private final JqLexer lexer;
    private final LexicalScope scope;
    private final JqParser expressions;

    JqTermParser(JqLexer lexer, LexicalScope scope, JqParser expressions) {
        this.lexer = lexer;
        this.scope = scope;
        this.expressions = expressions;
    }

    Expression parseTerm() {
        return switch (lexer.getKind()) {
            case FIELD -> new ThisObject();
            case NUMBER -> new ValueNodes.Literal(parseNumber());
            case VARIABLE -> {
                String name = lexer.advance();
                yield scope.resolveVariable(name, lexer.getKind() == Kind.FIELD ? lexer.getText() : null);
            }
            case FORMAT -> {
                Expression format = scope.resolveCall(lexer.advance(), List.of());
                yield lexer.isAt("\"") ? parseString(format) : format;
            }
            case IDENTIFIER -> parseCall();
            case SYMBOL, END -> parseDelimitedTerm();
        };
    }

    private JsonNode parseNumber() {
        return DecimalOperators.parse(lexer.advance())
                .orElseThrow(() -> new JqLexer.SyntaxException("a number is out of range"));
    }

    private Expression parseDelimitedTerm() {
        if (lexer.isAt("\"")) {
            return parseString();
        }
        if (lexer.accept("..")) {
            return new RecursionOperator();
        }
        if (lexer.accept(".")) {
            return lexer.isAt("\"") ? parseIndex(new ThisObject(), parseString()) : new ThisObject();
        }
        if (lexer.accept("(")) {
            return expressions.parseUntil(")");
        }
        if (lexer.accept("[")) {
            return lexer.accept("]") ? new ArrayConstruction() : new ArrayConstruction(expressions.parseUntil("]"));
        }
        if (lexer.accept("{")) {
            return parseObject();
        }
        throw lexer.newSyntaxError("a value");
    }

    private Expression parseCall() {
        if (KEYWORDS.contains(lexer.getText())) {
            throw lexer.newSyntaxError("a value");
        }
        String name = lexer.advance();
        if (name.equals("true") || name.equals("false") || name.equals("null")) {
            return new ValueNodes.Literal(Json.parseStored(name));
        }
        List<Expression> arguments = new ArrayList<>();
        if (lexer.accept("(") && !lexer.accept(")")) {
            do {
                arguments.add(expressions.parseNested(true));
            } while (lexer.accept(";"));
            lexer.expect(")");
        }
        return scope.resolveCall(name, arguments);
    }

    Expression parseSuffixes(Expression term) {
        Expression result = term;
        while (true) {
            if (lexer.getKind() == Kind.FIELD) {
                result = parseIndex(result, toLiteral(lexer.advance()));
            } else if (lexer.accept("?")) {
                result = ControlNodes.tryCatch(result, null);
            } else if (lexer.accept(".") || lexer.isAt("[")) {
                result = lexer.accept("[") ? parseBrackets(result) : parseIndex(result, parseString());
            } else {
                return result;
            }
        }
    }

    /** A {@code ?} directly after an index suppresses the errors of that index only. */
    private Expression parseIndex(Expression target, Expression key) {
        return ValueNodes.index(target, key, lexer.accept("?"));
    }

    private Expression parseBrackets(Expression target) {
        if (lexer.accept("]")) {
            return new BracketExtractFieldAccess(target, lexer.accept("?"));
        }
        Expression start = lexer.isAt(":") ? NULL : expressions.parseNested(true);
        if (!lexer.accept(":")) {
            lexer.expect("]");
            return parseIndex(target, start);
        }
        Expression end = lexer.accept("]") ? NULL : expressions.parseUntil("]");
        return parseIndex(
                target,
                ValueNodes.buildObject(List.of(
                        new ValueNodes.Member(toLiteral("start"), start),
                        new ValueNodes.Member(toLiteral("end"), end))));
    }

    private Expression parseString() {
        return parseString(scope.resolveCall("@text", List.of()));
    }

    /** {@code format} is applied to each interpolated value. */
    private Expression parseString(Expression format) {
        if (!lexer.isAt("\"")) {
            throw lexer.newSyntaxError("a field's name");
        }
        JqLexer.StringSegment segment = lexer.readStringSegment();
        Expression string = toLiteral(segment.text());
        while (!segment.isLast()) {
            Expression value = ControlNodes.pipe(expressions.parseNested(true), format);
            if (!lexer.isAt(")")) {
                throw lexer.newSyntaxError(")");
            }
            segment = lexer.readStringSegment();
            string = concatenate(concatenate(string, value), toLiteral(segment.text()));
        }
        return string;
    }

    private static Expression concatenate(Expression left, Expression right) {
        return ValueNodes.applyOperator(left, right, Operators.forSymbol("+"));
    }

    private Expression parseObject() {
        scope.recordObjectConstruction();
        List<ValueNodes.Member> members = new ArrayList<>();
        while (!lexer.isAt("}")) {
            members.add(parseMember());
            if (!lexer.accept(",")) {
                break;
            }
        }
        lexer.expect("}");
        return ValueNodes.buildObject(members);
    }

    private ValueNodes.Member parseMember() {
        if (lexer.getKind() == Kind.VARIABLE) {
            String name = lexer.advance();
            Expression variable = scope.resolveVariable(name, null);
            return lexer.accept(":")
                    ? new ValueNodes.Member(variable, expressions.parseNested(false))
                    : new ValueNodes.Member(toLiteral(name), variable);
        }
        Expression key = parseKey();
        return new ValueNodes.Member(
                key,
                lexer.accept(":") ? expressions.parseNested(false) : ValueNodes.index(new ThisObject(), key, false));
    }

    private Expression parseKey() {
        if (lexer.getKind() == Kind.IDENTIFIER) {
            return toLiteral(lexer.advance());
        }
        if (lexer.isAt("(") || lexer.isAt("\"") || lexer.getKind() == Kind.FORMAT) {
            return parseTerm();
        }
        throw lexer.newSyntaxError("an object's key");
    }

    /** Parses one pattern, or several that are separated by {@code ?//}. */
    Destructuring parsePatterns() {
        Set<String> variables = new LinkedHashSet<>();
        List<Destructuring.Target> alternatives = new ArrayList<>(List.of(parsePattern(variables)));
        while (lexer.accept("?")) {
            lexer.expect("//");
            alternatives.add(parsePattern(variables));
        }
        return new Destructuring(alternatives, variables);
    }

    private Destructuring.Target parsePattern(Set<String> variables) {
        if (!lexer.isAt("[") && !lexer.isAt("{")) {
            String name = lexer.expect(Kind.VARIABLE, "a variable or a pattern");
            variables.add(name);
            return new Destructuring.Variable(name);
        }
        boolean isArray = lexer.advance().equals("[");
        List<Destructuring.Element> elements = new ArrayList<>();
        do {
            if (isArray) {
                Expression index = new ValueNodes.Literal(IntNode.valueOf(elements.size()));
                elements.add(new Destructuring.Element(index, parsePattern(variables)));
            } else if (lexer.getKind() == Kind.VARIABLE) {
                Expression key = toLiteral(lexer.getText());
                elements.add(new Destructuring.Element(key, parsePattern(variables)));
                if (lexer.accept(":")) {
                    elements.add(new Destructuring.Element(key, parsePattern(variables)));
                }
            } else {
                Expression key = parseKey();
                lexer.expect(":");
                elements.add(new Destructuring.Element(key, parsePattern(variables)));
            }
        } while (lexer.accept(","));
        lexer.expect(isArray ? "]" : "}");
        return new Destructuring.Container(elements);
    }

    private static Expression toLiteral(String text) {
        return new ValueNodes.Literal(TextNode.valueOf(text));
    }
}
