package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.internal.text.Strings;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Splits a {@code sql:} step into statements, and turns its placeholders into bound parameters. */
final class SqlParser {
    private static final String PARAMETER_MARKER = "\0";

    /** Quoted text, a comment or its start, a word, or any other character that is not white space. */
    private static final Pattern TOKEN =
            Pattern.compile("(?s)[eE]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|\"[^\"]*+\"|--[^\\r\\n]*+|/\\*"
                    + "|(\\$(?:[\\p{L}_][\\p{L}\\w]*+)?\\$).*?\\1|[\\p{L}\\w][\\p{L}\\w$]*+|\\S");

    private static final Pattern COMMENT_DELIMITER = Pattern.compile("/\\*|\\*/");

    /** Matches a statement's tokens in lower case, joined by spaces. */
    private static final Pattern TRANSACTION_CONTROL =
            Pattern.compile("(begin|start|commit|end|rollback|abort|savepoint|release|prepare|discard all"
                    + "|set (local |session )?(transaction|transaction_read_only|session characteristics))\\b");

    private final Iterator<Template> placeholders;
    private final List<StepSource.SqlStatement> statements = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();
    private final List<Template> parameters = new ArrayList<>();
    private final List<String> tokens = new ArrayList<>();

    /** The nesting depth of parentheses and function body blocks, inside which a semicolon does not end a statement. */
    private int depth;

    private boolean hasAtomicBody;

    private SqlParser(Iterator<Template> placeholders) {
        this.placeholders = placeholders;
    }

    static StepSource.Sql parse(Template template) {
        String source = template.parts().stream()
                .map(part -> part instanceof Template.Literal literal
                        ? Strings.sanitizeForPostgres(literal.text())
                        : PARAMETER_MARKER)
                .collect(Collectors.joining());
        SqlParser parser = new SqlParser(template.parts().stream()
                .filter(part -> !(part instanceof Template.Literal))
                .map(part -> new Template(List.of(part)))
                .iterator());
        Matcher token = TOKEN.matcher(source);
        for (int position = 0; token.find(position); ) {
            int end = token.group().equals("/*") ? findCommentEnd(source, token.end()) : token.end();
            parser.text.append(source, position, token.start());
            parser.addToken(source.substring(token.start(), end));
            position = end;
        }
        parser.endStatement();
        return new StepSource.Sql(List.copyOf(parser.statements));
    }

    /** PostgreSQL's block comments nest. */
    private static int findCommentEnd(String source, int from) {
        Matcher delimiter = COMMENT_DELIMITER.matcher(source).region(from, source.length());
        int nesting = 1;
        while (nesting > 0 && delimiter.find()) {
            nesting += delimiter.group().equals("/*") ? 1 : -1;
        }
        return nesting == 0 ? delimiter.end() : source.length();
    }

    private void addToken(String token) {
        if (token.length() > 1 && token.contains(PARAMETER_MARKER)) {
            throw new BadInputException("a placeholder is bound as a value, so it cannot stand in quotes or a comment:"
                    + " write name = ${line.name}, or 'a' || ${line.name}");
        }
        if (token.equals(";") && depth <= 0) {
            endStatement();
            return;
        }
        if (token.equals(PARAMETER_MARKER)) {
            parameters.add(placeholders.next());
        }
        text.append(token.equals("?") ? "??" : token.equals(PARAMETER_MARKER) ? "?" : token);
        if (token.startsWith("--") || token.startsWith("/*")) {
            return;
        }
        String lowerCaseToken = token.toLowerCase(Locale.ROOT);
        boolean startsAtomicBody = lowerCaseToken.equals("atomic")
                && !tokens.isEmpty()
                && tokens.get(0).equals("create")
                && tokens.get(tokens.size() - 1).equals("begin");
        hasAtomicBody |= startsAtomicBody;
        if (lowerCaseToken.equals("(") || startsAtomicBody || (lowerCaseToken.equals("case") && hasAtomicBody)) {
            depth++;
        } else if (lowerCaseToken.equals(")") || (lowerCaseToken.equals("end") && hasAtomicBody)) {
            depth--;
        }
        tokens.add(lowerCaseToken);
    }

    private void endStatement() {
        if (!tokens.isEmpty()) {
            String start = String.join(" ", tokens.subList(0, Math.min(4, tokens.size())));
            statements.add(new StepSource.SqlStatement(
                    text.toString().strip(),
                    List.copyOf(parameters),
                    TRANSACTION_CONTROL.matcher(start).lookingAt()));
        }
        text.setLength(0);
        parameters.clear();
        tokens.clear();
        depth = 0;
        hasAtomicBody = false;
    }
}
