package dev.fanout.dsl.expression.syntax;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a jq program into tokens, with one token of lookahead. The parser drives it through string literals. */
public final class JqLexer {
    enum Kind {
        /** {@code .name}; the token's text has no dot. */
        FIELD,
        /** {@code $name}; the token's text has no dollar sign. */
        VARIABLE,
        /** A keyword or a function's name. */
        IDENTIFIER,
        FORMAT,
        NUMBER,
        SYMBOL,
        END
    }

    /** The text of a string literal up to its closing quote, or up to an interpolation. */
    record StringSegment(String text, boolean isLast) {}

    /** The program is not valid jq. The message says what was expected, and at which column. */
    public static final class SyntaxException extends RuntimeException {
        SyntaxException(String message) {
            super(message, null, false, false);
        }
    }

    private static final Pattern WHITESPACE = Pattern.compile("(?:\\s++|#[^\\r\\n]*+)*+");

    /** One group for each {@link Kind} except {@code END}, in the order of the constants. */
    private static final Pattern TOKEN = Pattern.compile(
            "\\.([A-Za-z_]\\w*)|\\$\\s*([A-Za-z_]\\w*)|([A-Za-z_]\\w*)|(@\\w+)"
                    + "|((?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?)|(//=?|\\.\\.|[-+*/%|=!<>]=|[-+*/%|=<>.,:;?\"(){}\\[\\]])");

    private final String source;
    private final Matcher whitespace;
    private final Matcher token;
    private Kind kind = Kind.END;
    private String text = "";
    private int start;
    private int end;

    JqLexer(String source) {
        this.source = source;
        whitespace = WHITESPACE.matcher(source);
        token = TOKEN.matcher(source);
        advance();
    }

    Kind getKind() {
        return kind;
    }

    String getText() {
        return text;
    }

    /** Returns true if the current token is this symbol or keyword. */
    boolean isAt(String symbol) {
        return (kind == Kind.SYMBOL || kind == Kind.IDENTIFIER) && text.equals(symbol);
    }

    /** Consumes the current token if it is this symbol or keyword. */
    boolean accept(String symbol) {
        boolean isMatch = isAt(symbol);
        if (isMatch) {
            advance();
        }
        return isMatch;
    }

    void expect(String symbol) {
        if (!accept(symbol)) {
            throw newSyntaxError(symbol);
        }
    }

    String expect(Kind expected, String description) {
        if (kind != expected) {
            throw newSyntaxError(description);
        }
        return advance();
    }

    /** Moves to the next token, and returns the text of the current one. */
    String advance() {
        String consumed = text;
        start = whitespace.region(end, source.length()).lookingAt() ? whitespace.end() : end;
        if (start == source.length()) {
            kind = Kind.END;
            text = "";
            return consumed;
        }
        if (!token.region(start, source.length()).lookingAt()) {
            throw new SyntaxException("unexpected character " + Character.toString(source.codePointAt(start))
                    + " at column " + (start + 1));
        }
        int group = 1;
        while (token.start(group) < 0) {
            group++;
        }
        kind = Kind.values()[group - 1];
        text = token.group(group);
        end = token.end();
        return consumed;
    }

    /** Reads string text after the current token, which is an opening quote or the end of an interpolation. */
    StringSegment readStringSegment() {
        StringBuilder segment = new StringBuilder();
        while (end < source.length()) {
            char character = source.charAt(end++);
            boolean isInterpolation = character == '\\' && source.startsWith("(", end);
            if (character == '"' || isInterpolation) {
                end += isInterpolation ? 1 : 0;
                advance();
                return new StringSegment(segment.toString(), !isInterpolation);
            }
            segment.append(character == '\\' ? readEscape() : character);
        }
        throw new SyntaxException("a string has no closing quote");
    }

    private char readEscape() {
        int index = end < source.length() ? "\"\\/bfnrt".indexOf(source.charAt(end)) : -1;
        if (index >= 0) {
            end++;
            return "\"\\/\b\f\n\r\t".charAt(index);
        }
        if (source.substring(end, Math.min(source.length(), end + 5)).matches("u\\p{XDigit}{4}")) {
            end += 5;
            return (char) HexFormat.fromHexDigits(source, end - 4, end);
        }
        throw new SyntaxException("invalid escape at column " + end + "; write a backslash in a string as \\\\");
    }

    SyntaxException newSyntaxError(String expected) {
        return new SyntaxException("expected " + expected + " at column " + (start + 1) + ", found "
                + (kind == Kind.END ? "the end of the expression" : source.substring(start, end)));
    }
}
