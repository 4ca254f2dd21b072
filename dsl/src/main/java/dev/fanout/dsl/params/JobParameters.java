package dev.fanout.dsl.params;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.api.BadInputException;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.internal.text.Strings;
import java.util.List;
import java.util.Map;

/** The parameters that a job declares, in the order of its file. */
public record JobParameters(List<JobParameter> declared) {
    /** The name of their variable, and of their member in a run's stored variable. */
    public static final String VARIABLE = "params";

    private static final int MAX_CHARS = 64 << 10;

    public List<String> listNames() {
        return declared.stream().map(JobParameter::name).toList();
    }

    /**
     * Returns the typed value of every parameter. An unknown, missing or ill-typed one throws a
     * {@link BadInputException}.
     */
    public ObjectNode resolveValues(Map<String, JsonNode> provided) {
        for (String name : provided.keySet()) {
            if (!listNames().contains(name)) {
                throw new BadInputException("unknown parameter " + Strings.abbreviate(name, 100)
                        + NameSuggester.suggestOrList(name, listNames()));
            }
        }
        ObjectNode values = Json.createObject();
        for (JobParameter parameter : declared) {
            JsonNode value = provided.getOrDefault(parameter.name(), parameter.defaultValue());
            if (value == null) {
                throw new BadInputException("parameter " + parameter.name() + " is missing; it must be "
                        + parameter.type().getDescription());
            }
            values.set(parameter.name(), parameter.convertValue(value));
        }
        if (Json.write(values).length() > MAX_CHARS) {
            throw new BadInputException(
                    "the parameters pass the limit of 65,536 characters; put the data in a table, and read it with a sql step");
        }
        return values;
    }

    /** Returns true if each of the resolved {@code values} is its parameter's default. */
    public boolean areDefaults(JsonNode values) {
        return declared.stream()
                .allMatch(parameter -> parameter.defaultValue() != null
                        && Json.write(parameter.defaultValue()).equals(Json.write(values.path(parameter.name()))));
    }
}
