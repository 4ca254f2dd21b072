package dev.fanout.dsl.params;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import org.jspecify.annotations.Nullable;

/** A declared parameter. It is required if {@code defaultValue} is null. */
public record JobParameter(
        String name, ParameterType type, @Nullable JsonNode defaultValue, String description) {
    /** Throws a {@link BadInputException} if {@code value} is not of the parameter's type. */
    public JsonNode convertValue(JsonNode value) {
        return type.convertValue(value)
                .orElseThrow(() -> new BadInputException("parameter " + name + " must be " + type.getDescription()
                        + "; found " + Strings.abbreviate(Json.write(value), 60)));
    }
}
