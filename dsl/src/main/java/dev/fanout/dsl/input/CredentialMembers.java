package dev.fanout.dsl.input;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.internal.json.Json;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Masks the values that feed an Authorization or Cookie header in a task's input. The original rows move to one member,
 * which reports omit.
 */
public final class CredentialMembers {
    private static final String MEMBER = "@credentials";
    private static final TextNode MASK = TextNode.valueOf("(masked)");

    private CredentialMembers() {}

    /** Returns the scalars in {@code variables} that {@code references} read. */
    public static Stream<JsonNode> listValues(Collection<VariableReference> references, Variables variables) {
        return references.stream()
                .flatMap(reference -> Stream.ofNullable(variables.get(reference.variable()))
                        .flatMap(row -> reference.member() == null || !row.isObject()
                                ? Stream.of(row)
                                : row.properties().stream()
                                        .filter(entry ->
                                                isCredential(entry.getKey(), requireNonNull(reference.member())))
                                        .map(Map.Entry::getValue)))
                .flatMap(CredentialMembers::streamScalars);
    }

    private static Stream<JsonNode> streamScalars(JsonNode value) {
        return value.isContainerNode()
                ? Json.streamValues(value).flatMap(CredentialMembers::streamScalars)
                : Stream.of(value);
    }

    static void moveRows(Collection<VariableReference> references, ObjectNode input) {
        if (references.isEmpty()) {
            return;
        }
        ObjectNode originalRows = Json.createObject();
        for (VariableReference reference : references) {
            JsonNode row = input.get(reference.variable());
            if (row != null) {
                originalRows.putIfAbsent(reference.variable(), row);
                input.set(reference.variable(), maskRow(row, reference.member()));
            }
        }
        if (!originalRows.isEmpty()) {
            input.set(MEMBER, originalRows);
        }
    }

    private static JsonNode maskRow(JsonNode row, @Nullable String member) {
        if (member == null || !row.isObject()) {
            return MASK;
        }
        ObjectNode masked = Json.copyMembers(row);
        masked.properties().stream()
                .filter(entry -> isCredential(entry.getKey(), member))
                .forEach(entry -> entry.setValue(MASK));
        return masked;
    }

    /** A response with a token often has a second one, such as a refresh token. */
    private static boolean isCredential(String name, String referencedMember) {
        return name.equalsIgnoreCase(referencedMember) || name.matches("(?i).*(token|secret)");
    }

    static JsonNode restoreRows(JsonNode input) {
        return input.get(MEMBER) instanceof ObjectNode originalRows
                ? Json.copyMembers(input).setAll(originalRows)
                : input;
    }

    /** Returns {@code input} as reports show it. */
    public static JsonNode omitRows(JsonNode input) {
        return input.has(MEMBER) ? Json.copyMembers(input).without(MEMBER) : input;
    }
}
