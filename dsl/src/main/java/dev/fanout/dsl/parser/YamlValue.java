package dev.fanout.dsl.parser;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.fanout.api.BadInputException;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A job file value with its file name, line and key, so that every validation error reports its location. */
final class YamlValue {
    private static final int MAX_DEPTH = 100;
    private static final int MAX_VALUES = 2_000_000;
    private static final Pattern NUMBER = Pattern.compile("0|-?[1-9]\\d{0,99}|-?(0|[1-9]\\d{0,99})\\.\\d{1,100}");

    /** State shared by all values of one file. Aliases can multiply values, so they are counted as they are read. */
    private record ParseContext(String file, boolean isStored, AtomicInteger valuesRead) {}

    /** A validation error whose message already includes the file and line. */
    static final class LocatedException extends BadInputException {
        final int line;
        final String reason;

        LocatedException(String file, int line, String reason) {
            super(file + ":" + line + ": " + reason);
            this.line = line;
            this.reason = reason;
        }
    }

    private final ParseContext context;
    private final Node node;
    private final String key;
    private final int depth;

    private YamlValue(ParseContext context, Node node, String key, int depth) {
        this.context = context;
        this.node = node;
        this.key = key;
        this.depth = depth;
    }

    static YamlValue parse(String file, String text, boolean isStored) {
        try {
            LoadSettings settings = LoadSettings.builder()
                    .setCodePointLimit(Integer.MAX_VALUE)
                    .setBufferSize(text.length() + 1)
                    .build();
            Node root = new Compose(settings)
                    .composeString(text)
                    .orElseThrow(
                            () -> new LocatedException(file, 1, "the file is empty; a job needs name: and steps:"));
            return new YamlValue(new ParseContext(file, isStored, new AtomicInteger()), root, "the job", 0);
        } catch (MarkedYamlEngineException e) {
            int line = e.getProblemMark().map(Mark::getLine).orElse(0);
            String hint = text.matches("(?s).*(:[\\u00A0\\u3000]|\\n[\\u00A0\\u3000]|\\w：).*")
                    ? "; the file has a no-break space or a full-width colon or space, where YAML needs a plain one"
                    : getSyntaxHint(text.lines().skip(line).findFirst().orElse(""));
            throw new LocatedException(file, line + 1, "not valid YAML: " + e.getProblem() + hint);
        } catch (YamlEngineException e) {
            throw new BadInputException(file + ": not valid YAML: " + e.getMessage(), e);
        } catch (StackOverflowError e) {
            throw new BadInputException(file + ": values are nested past the limit of " + MAX_DEPTH + " levels", e);
        }
    }

    private static String getSyntaxHint(String line) {
        if (line.matches(" *\t.*")) {
            return "; indent with spaces, not tabs";
        }
        if (line.matches("\\s*schedule:\\s*[*@].*")) {
            return "; put the schedule in quotes";
        }
        if (line.matches(".*:\\s*[{\\[].*[$(\\[].*")) {
            return "; inside { } or [ ], put a placeholder or an expression in quotes";
        }
        return line.matches("[^:]*: .*: .*") ? "; put a value that contains \": \" in quotes" : "";
    }

    BadInputException createError(String message) {
        return new LocatedException(
                context.file(), node.getStartMark().map(Mark::getLine).orElse(0) + 1, message);
    }

    String getKey() {
        return key;
    }

    boolean isList() {
        return node instanceof SequenceNode;
    }

    boolean isMap() {
        return node instanceof MappingNode;
    }

    String getText() {
        if (node instanceof ScalarNode scalar
                && !(scalar.isPlain() && scalar.getValue().isEmpty())) {
            return scalar.getValue();
        }
        throw createError(
                node instanceof ScalarNode
                        ? key + " has no value"
                        : key + " must be a single value; if it is text that starts with { or [, put it in quotes");
    }

    /** Applies {@code parser} to the text, and adds this value's location to any validation error. */
    <T> T parseWith(Function<String, T> parser) {
        try {
            return parser.apply(getText());
        } catch (LocatedException e) {
            throw e;
        } catch (BadInputException e) {
            throw createError(key + ": " + e.getMessage());
        }
    }

    /**
     * Runs {@code check}, and reports its failure at this value's location. A stored definition is not
     * validated, so that runs that an earlier version started can finish.
     */
    void validate(Runnable check) {
        try {
            if (!context.isStored()) {
                check.run();
            }
        } catch (LocatedException e) {
            throw e;
        } catch (BadInputException e) {
            throw createError(key + ": " + e.getMessage());
        }
    }

    int parseInteger(int min, int max) {
        String text = getText();
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < min || Integer.parseInt(text) > max) {
            throw createError("%s must be a whole number from %d to %d; found %s".formatted(key, min, max, text));
        }
        return Integer.parseInt(text);
    }

    String requireOneOf(List<String> choices) {
        if (!choices.contains(getText())) {
            throw createError(key + " cannot be " + getText() + NameSuggester.suggestOrList(getText(), choices));
        }
        return getText();
    }

    /** Parses a plain scalar as null, a boolean or a number. A number must round-trip unchanged, so 0301 is text. */
    Optional<JsonNode> parseConstant() {
        if (!(node instanceof ScalarNode scalar) || !scalar.isPlain()) {
            return Optional.empty();
        }
        return switch (scalar.getValue()) {
            case "", "~", "null" -> Optional.of(NullNode.instance);
            case "true", "false" ->
                Optional.of(BooleanNode.valueOf(scalar.getValue().equals("true")));
            default ->
                Optional.of(scalar.getValue()).filter(NUMBER.asMatchPredicate()).map(Json::parseStored);
        };
    }

    List<YamlValue> asList() {
        if (!(node instanceof SequenceNode sequence)) {
            throw createError(key + " must be a list, with a - before each item");
        }
        return sequence.getValue().stream().map(item -> createChild(item, key)).toList();
    }

    List<YamlValue> asListOrSingleton() {
        return isList() ? asList() : List.of(this);
    }

    /** Returns the members by key, in file order. */
    Map<String, YamlValue> getMembers() {
        Map<String, YamlValue> members = new LinkedHashMap<>();
        for (NodeTuple member : getTuples()) {
            YamlValue name = createChild(member.getKeyNode(), "a key");
            if (members.put(name.getText(), createChild(member.getValueNode(), name.getText())) != null) {
                throw name.createError("the key " + name.getText() + " is given twice");
            }
        }
        return members;
    }

    /** Returns the mapping, and rejects any key that is not in {@code keys}. */
    YamlMap asMap(List<String> keys) {
        for (NodeTuple member : getTuples()) {
            YamlValue name = createChild(member.getKeyNode(), "a key");
            if (!keys.contains(name.getText())) {
                throw name.createError(
                        "unknown key " + name.getText() + NameSuggester.suggestOrList(name.getText(), keys));
            }
        }
        return new YamlMap(this, getMembers());
    }

    private List<NodeTuple> getTuples() {
        if (!(node instanceof MappingNode mapping)) {
            throw createError(key + " must be a mapping, as in key: value");
        }
        return mapping.getValue();
    }

    private YamlValue createChild(Node child, String childKey) {
        if (depth == MAX_DEPTH) {
            throw createError("values are nested past the limit of " + MAX_DEPTH + " levels");
        }
        if (context.valuesRead().incrementAndGet() > MAX_VALUES) {
            throw createError("the file passes the limit of " + MAX_VALUES + " values; move the rows to a file: step");
        }
        return new YamlValue(context, child, childKey, depth + 1);
    }
}
