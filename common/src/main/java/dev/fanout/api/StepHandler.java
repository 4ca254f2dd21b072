package dev.fanout.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The handler of one step of a {@link Job}. */
record StepHandler(
        String name,
        JobDraft.@Nullable StepDraft parentStep,
        JobDraft.StepDraft step,
        boolean isLastStep,
        PayloadCodec codec)
        implements Handler {
    @Override
    public List<?> handle(Task task) throws Exception {
        JsonNode input = parentStep == null ? null : task.row(parentStep.name());
        Object row = parentStep == null || input == null
                ? null
                : bindInput(new StrictBinder(codec, parentStep.rowType()), input, parentStep.listDepth());
        Iterable<?> rows = requireNonNull(step.function()).listRows(row, task);
        if (rows == null) {
            throw new GiveUpException("the step " + step.name() + " returned null; return List.of() for no rows");
        }
        if (isLastStep) {
            return List.of();
        }
        if (step.passesRowOn()) {
            return List.of(requireNonNull(input));
        }
        List<JsonNode> output = new ArrayList<>();
        rows.forEach(outputRow -> output.add(Json.parseStored(codec.serialize(outputRow))));
        return output;
    }

    private static Object bindInput(StrictBinder binder, JsonNode input, int listDepth) {
        return listDepth == 0
                ? binder.bind(input)
                : Json.streamValues(input)
                        .map(item -> bindInput(binder, item, listDepth - 1))
                        .toList();
    }
}
