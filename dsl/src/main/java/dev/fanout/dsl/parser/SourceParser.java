package dev.fanout.dsl.parser;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.content.Charsets;
import dev.fanout.dsl.content.ContentFormat;
import dev.fanout.dsl.content.ContentReader;
import dev.fanout.dsl.content.CsvOptions;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.model.StepConditions;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses a step's source and its source-specific keys. */
final class SourceParser {
    static final List<String> RANGE_KEYS = List.of("from", "to", "by");
    static final List<String> PAGE_KEYS = List.of("first", "next", "max");

    private static final List<String> SOURCES = List.of("list", "range", "file", "sql", "get", "post", "java", "queue");
    private static final List<String> REQUEST_KEYS = List.of("query", "headers", "page");
    private static final List<String> BODY_KEYS = List.of("json", "form");
    private static final List<String> CONTENT_KEYS = List.of("as", "charset");
    private static final List<String> CONDITION_KEYS = List.of("abort", "skip", "retry", "expect");
    private static final List<String> CSV_KEYS = List.of("header_line", "skip_footer", "quoted", "separator");
    static final List<String> KEYS = Stream.of(SOURCES, REQUEST_KEYS, BODY_KEYS, CONTENT_KEYS, CSV_KEYS, CONDITION_KEYS)
            .flatMap(List::stream)
            .toList();

    private static final int DEFAULT_MAX_PAGES = 10_000;
    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

    private final YamlMap step;
    private final String sourceKey;
    private final SymbolTable symbols;
    private final Set<String> secrets;

    SourceParser(YamlMap step, SymbolTable symbols, Set<String> secrets) {
        List<String> sourceKeys =
                SOURCES.stream().filter(step.members()::containsKey).toList();
        if (sourceKeys.size() != 1) {
            throw step.self()
                    .createError("a step needs exactly one of " + String.join(", ", SOURCES)
                            + (sourceKeys.isEmpty() ? "" : "; found " + String.join(" and ", sourceKeys)));
        }
        this.step = step;
        this.sourceKey = sourceKeys.get(0);
        this.symbols = symbols;
        this.secrets = secrets;
    }

    StepSource parse() {
        rejectUnlessSourceIs(REQUEST_KEYS, "get", "post");
        rejectUnlessSourceIs(BODY_KEYS, "post");
        rejectUnlessSourceIs(CONTENT_KEYS, "get", "post", "file");
        rejectUnlessSourceIs(CSV_KEYS, "get", "post", "file");
        rejectUnlessSourceIs(CONDITION_KEYS, "get", "post", "java");
        rejectUnlessSourceIs(LimitsParser.KEYS, "get", "post", "java");
        YamlValue value = step.require(sourceKey);
        return switch (sourceKey) {
            case "list" ->
                value.isList()
                        ? new StepSource.Items(symbols.compileItems(value))
                        : new StepSource.Computed(symbols.compileExpression(value));
            case "range" -> parseRange(value.asMap(RANGE_KEYS));
            case "queue" -> parseQueue(value);
            case "file" -> parseFile(value);
            case "sql" -> parseSql(value);
            case "java" -> new StepSource.Java(value.getText(), parseConditions());
            default -> parseRequest(value);
        };
    }

    /** Returns the symbols in scope for {@code rows}, {@code fields} and conditions. */
    SymbolTable getRowSymbols() {
        return isRequest() ? getRequestSymbols().withName("response") : symbols;
    }

    private boolean isRequest() {
        return sourceKey.equals("get") || sourceKey.equals("post");
    }

    private SymbolTable getRequestSymbols() {
        return step.find("page").isPresent() ? symbols.withName("page") : symbols;
    }

    private void rejectUnlessSourceIs(List<String> keys, String... allowedSourceKeys) {
        if (!List.of(allowedSourceKeys).contains(sourceKey)) {
            step.rejectKeys(
                    keys, "goes only with " + String.join(" or ", allowedSourceKeys) + ", not with " + sourceKey);
        }
    }

    private StepSource parseQueue(YamlValue value) {
        value.requireOneOf(List.of("true"));
        step.rejectKeys(
                List.of("unique", "rows", "fields", "save", "batch", "attempts", "backoff", "timeout"),
                "does not go with queue; put it on a later step");
        return new StepSource.Queue();
    }

    private StepSource parseSql(YamlValue value) {
        StepSource.Sql sql = value.parseWith(text -> SqlParser.parse(symbols.compileTemplate(value)));
        value.validate(sql::requireNoTransactionControl);
        return sql;
    }

    private StepSource parseRange(YamlMap range) {
        return new StepSource.Range(
                symbols.compileValue(range.require("from")),
                symbols.compileValue(range.require("to")),
                range.find("by").map(symbols::compileValue).orElse(null));
    }

    private StepSource parseFile(YamlValue value) {
        String name = value.getText();
        if (name.contains("${") || name.indexOf(0) >= 0) {
            throw value.createError("a file's name is fixed: it is read when the run starts");
        }
        return new StepSource.File(
                name,
                parseContentReader(() -> ContentFormat.fromFileName(name)
                        .orElseThrow(() -> value.createError(
                                "cannot tell the format of " + name + "; add as: csv, json or text"))));
    }

    private ContentReader parseContentReader(Supplier<ContentFormat> defaultFormat) {
        ContentFormat format = step.find("as")
                .map(formatValue -> ContentFormat.fromName(formatValue.requireOneOf(ContentFormat.NAMES)))
                .orElseGet(defaultFormat);
        if (format != ContentFormat.CSV) {
            step.rejectKeys(CSV_KEYS, "goes only with a CSV; add as: csv");
        }
        return new ContentReader(
                format,
                step.find("charset")
                        .map(value -> value.parseWith(label -> Charsets.forLabel(label)
                                .orElseThrow(() -> new BadInputException(
                                        label + " is not a charset such as UTF-8, GBK or windows-1252"))))
                        .orElse(null),
                new CsvOptions(
                        step.find("header_line")
                                .map(value -> value.parseInteger(1, 1_000_000))
                                .orElse(null),
                        step.find("skip_footer")
                                .map(value -> value.parseInteger(0, 10_000))
                                .orElse(null),
                        step.find("quoted")
                                .map(value -> value.requireOneOf(List.of("true", "false"))
                                        .equals("true"))
                                .orElse(null),
                        step.find("separator")
                                .map(value -> value.parseWith(SourceParser::parseSeparator))
                                .orElse(null)));
    }

    private static String parseSeparator(String text) {
        if (!text.matches("[^\"\\r\\n]")) {
            throw new BadInputException(
                    "write one character other than a quote, as in \";\" or \"\\t\"; found " + text);
        }
        return text;
    }

    private StepSource parseRequest(YamlValue url) {
        SymbolTable requestSymbols = getRequestSymbols().withSecrets(secrets);
        if (!url.getText().matches("(?is)(https?://[^/?#]|\\$\\{).*")) {
            requestSymbols.compileTemplate(url);
            throw url.createError("a URL starts with http://, https:// or a placeholder; found " + url.getText());
        }
        if (step.find("json").isPresent()) {
            step.rejectKeys(List.of("form"), "cannot go with json: a request has one body");
        }
        ContentReader reader = parseContentReader(() -> ContentFormat.JSON);
        if (reader.format() == ContentFormat.HTML && step.find("expect").isEmpty()) {
            throw step.require("as")
                    .createError(
                            "as: html needs an expect:, such as css(\"table\"), so that a captcha page is never an empty success");
        }
        Template template = requestSymbols.compileTemplate(url);
        StepSource.Request parsed = new StepSource.Request(
                sourceKey.toUpperCase(Locale.ROOT),
                template,
                parseParameters(step, "query", requestSymbols),
                parseHeaders(step, requestSymbols),
                step.find("json").map(requestSymbols::compileValue).orElse(null),
                step.find("form").isPresent() ? parseParameters(step, "form", requestSymbols) : null,
                parsePaging(template),
                reader,
                parseConditions());
        step.find("query")
                .ifPresent(
                        query -> query.validate(() -> RequestSettingsValidator.validateQuery(parsed, parsed.query())));
        return parsed;
    }

    private StepSource.@Nullable Paging parsePaging(Template url) {
        if (step.find("page").isEmpty()) {
            return null;
        }
        YamlMap page = step.require("page").asMap(PAGE_KEYS);
        if (!symbols.getUsedNames().contains("page")) {
            throw page.self().createError("the request does not use ${page}, so every page would be the same");
        }
        return new StepSource.Paging(
                page.find("first")
                        .map(first -> (url.startsWithPage() && !first.isMap() && !first.isList()
                                        ? symbols.withSecrets(secrets)
                                        : symbols)
                                .compileValue(first))
                        .orElse(new ValueTemplate.Constant(NullNode.instance)),
                getRowSymbols().compileExpression(page.require("next")),
                page.find("max").map(max -> max.parseInteger(1, 10_000_000)).orElse(DEFAULT_MAX_PAGES));
    }

    static ValueTemplate.Members parseParameters(YamlMap owner, String key, SymbolTable symbols) {
        Optional<YamlValue> parameters = owner.find(key);
        for (YamlValue parameter :
                parameters.map(YamlValue::getMembers).orElse(Map.of()).values()) {
            if (parameter.isMap()
                    || parameter.parseConstant().filter(JsonNode::isNull).isPresent()) {
                throw parameter.createError(
                        parameter.getKey() + " needs a value or a list of values; write \"\" for an empty one");
            }
        }
        return parameters.map(symbols::compileMembers).orElse(ValueTemplate.Members.EMPTY);
    }

    static ValueTemplate.Members parseHeaders(YamlMap owner, SymbolTable symbols) {
        owner.find("headers").map(YamlValue::getMembers).orElse(Map.of()).forEach((name, value) -> {
            if (!HEADER_NAME.matcher(name).matches() || name.matches("(?i)content-length|transfer-encoding")) {
                throw value.createError("\"" + name + "\" is not a header that a job can set");
            }
        });
        return parseParameters(owner, "headers", symbols);
    }

    private StepConditions parseConditions() {
        return new StepConditions(
                parseTrigger("abort"),
                parseTrigger("skip"),
                parseTrigger("retry"),
                step.find("expect").map(getRowSymbols()::compileExpression).orElse(null));
    }

    private StepConditions.Trigger parseTrigger(String key) {
        Set<Integer> statuses = new HashSet<>();
        List<Expression> conditions = new ArrayList<>();
        for (YamlValue item : step.find(key).map(YamlValue::asListOrSingleton).orElse(List.of())) {
            if (!item.getText().matches("\\d+")) {
                conditions.add(getRowSymbols().compileExpression(item));
            } else if (isRequest()) {
                statuses.add(item.parseInteger(200, 599));
            } else {
                throw item.createError("a handler has no status; " + key + " takes a condition here");
            }
        }
        return new StepConditions.Trigger(Set.copyOf(statuses), List.copyOf(conditions));
    }
}
