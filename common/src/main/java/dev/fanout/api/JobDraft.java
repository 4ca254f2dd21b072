package dev.fanout.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The steps and settings of a job that is defined in Java, and their translation to a job file and to handlers.
 *
 * @param currentIndex the step whose rows the next step receives, or -1
 */
record JobDraft(String name, Map<String, Object> settings, List<StepDraft> steps, int currentIndex) {
    private static final Map<Class<?>, String> PARAMETER_TYPES = Map.of(
            String.class,
            "string",
            Integer.class,
            "integer",
            Long.class,
            "integer",
            Double.class,
            "number",
            BigDecimal.class,
            "number",
            Boolean.class,
            "boolean",
            LocalDate.class,
            "date",
            List.class,
            "list");

    /** The code of a step. {@code row} is null in a first step. */
    interface StepFunction {
        Iterable<?> listRows(@Nullable Object row, Task task) throws Exception;
    }

    /**
     * One step. {@code function} is null for a queue step, and {@code passesRowOn} is true for a {@code process} step.
     * A setting's value can depend on the codec. Later steps receive {@code rowType} within {@code listDepth} lists.
     */
    record StepDraft(
            String name,
            int parentIndex,
            Type rowType,
            int listDepth,
            @Nullable StepFunction function,
            boolean passesRowOn,
            Map<String, Function<PayloadCodec, Object>> settings) {}

    static JobDraft of(String name) {
        return new JobDraft(name, Map.of(), List.of(), -1);
    }

    static JobDraft ofQueue(String name, Type payloadType) {
        return new JobDraft(
                name, Map.of(), List.of(new StepDraft("payload", -1, payloadType, 0, null, false, Map.of())), 0);
    }

    boolean hasTaskStep() {
        return steps.stream().anyMatch(step -> step.function() != null);
    }

    BadInputException createError(String step, String reason) {
        return new BadInputException("job " + name + ", step " + step + ": " + reason);
    }

    JobDraft withJobSetting(String key, Object value) {
        Map<String, Object> newSettings = new LinkedHashMap<>(settings);
        newSettings.put(key, value);
        return new JobDraft(name, newSettings, steps, currentIndex);
    }

    JobDraft withParam(String param, Class<?> type, @Nullable Object defaultValue) {
        ObjectNode params = Json.copyMembers(Json.toTree(settings.get("params")));
        if (params.has(param)) {
            throw new BadInputException("job " + name + ": parameter " + param + " is declared twice");
        }
        ObjectNode declaration = params.putObject(param)
                .put(
                        "type",
                        PARAMETER_TYPES.entrySet().stream()
                                .filter(entry -> entry.getKey().isAssignableFrom(type))
                                .map(Map.Entry::getValue)
                                .findFirst()
                                .orElseThrow(
                                        () -> new BadInputException(
                                                "job " + name + ": parameter " + param + " cannot be of type "
                                                        + type.getName()
                                                        + "; the choices are String, Integer, Long, Double, BigDecimal, Boolean, LocalDate and List")));
        if (defaultValue != null) {
            declaration.set("default", Json.toTree(defaultValue));
        }
        return withJobSetting("params", params);
    }

    /** Makes the next step receive the rows of {@code step}, which must be of {@code type}. */
    JobDraft withCurrentStep(String step, Class<?> type) {
        List<String> names = steps.stream().map(StepDraft::name).toList();
        if (!names.contains(step)) {
            throw new BadInputException(
                    "job " + name + ": no earlier step is named " + step + NameSuggester.suggestOrList(step, names));
        }
        StepDraft parent = steps.get(names.indexOf(step));
        Type actualType = parent.listDepth() > 0 ? List.class : parent.rowType();
        if (actualType instanceof Class<?> actualClass && !type.isAssignableFrom(actualClass)) {
            throw createError(step, "its rows are of type " + actualClass.getName() + ", not " + type.getName());
        }
        return new JobDraft(name, settings, steps, names.indexOf(step));
    }

    /** A null {@code rowType} means that the step passes its input on. */
    JobDraft withStep(String step, @Nullable Type rowType, StepFunction function) {
        StepDraft added = rowType == null
                ? new StepDraft(
                        step,
                        currentIndex,
                        steps.get(currentIndex).rowType(),
                        steps.get(currentIndex).listDepth(),
                        function,
                        true,
                        Map.of())
                : new StepDraft(step, currentIndex, rowType, 0, function, false, Map.of());
        return new JobDraft(
                name, settings, Stream.concat(steps.stream(), Stream.of(added)).toList(), steps.size());
    }

    JobDraft withStepSetting(String key, Function<PayloadCodec, Object> value) {
        if (!hasTaskStep() || currentIndex != steps.size() - 1) {
            throw new BadInputException(
                    "job " + name + ": " + key + " applies to the preceding step, so it must follow one");
        }
        StepDraft last = getLastStep();
        Map<String, Function<PayloadCodec, Object>> newSettings = new LinkedHashMap<>(last.settings());
        if (newSettings.put(key, value) != null) {
            throw createError(last.name(), key + " is set twice");
        }
        List<StepDraft> newSteps = new ArrayList<>(steps);
        newSteps.set(
                steps.size() - 1,
                new StepDraft(
                        last.name(),
                        last.parentIndex(),
                        last.rowType(),
                        last.listDepth() + (key.equals("batch") ? 1 : 0),
                        last.function(),
                        last.passesRowOn(),
                        newSettings));
        return new JobDraft(name, settings, newSteps, currentIndex);
    }

    private StepDraft getLastStep() {
        return steps.get(steps.size() - 1);
    }

    /** Returns the expression that reads the property {@code accessor} from the input of the last step. */
    String formatKeyExpression(Job.Accessor<?> accessor, PayloadCodec codec) {
        StepDraft step = getLastStep();
        Optional<String> property =
                step.passesRowOn() && steps.get(step.parentIndex()).listDepth() == 0
                        ? findMethodName(accessor).flatMap(method -> codec.findPropertyName(step.rowType(), method))
                        : Optional.empty();
        return "$" + steps.get(Math.max(0, step.parentIndex())).name() + "."
                + Json.write(
                        TextNode.valueOf(
                                property.orElseThrow(
                                        () -> createError(
                                                step.name(),
                                                "concurrencyPerKey needs a reference to the accessor of a JSON property of the step's input, as in Order::account; for any other key, pass an expression"))));
    }

    private static Optional<String> findMethodName(Job.Accessor<?> accessor) {
        try {
            Method writeReplace = accessor.getClass().getDeclaredMethod("writeReplace");
            writeReplace.setAccessible(true);
            return Optional.of(((SerializedLambda) writeReplace.invoke(accessor)).getImplMethodName());
        } catch (ReflectiveOperationException e) {
            return Optional.empty();
        }
    }

    /** Writes each value as JSON, which is valid YAML. */
    String formatYaml(PayloadCodec codec) {
        StringBuilder yaml = new StringBuilder(formatLine("", "name", name));
        settings.forEach((key, value) -> yaml.append(formatLine("", key, value)));
        yaml.append("steps:\n");
        for (int index = 0; index < steps.size(); index++) {
            StepDraft step = steps.get(index);
            yaml.append(formatLine("  - ", "each", step.name()));
            if (step.parentIndex() != index - 1 && !step.settings().containsKey("after")) {
                yaml.append(
                        formatLine("    ", "from", steps.get(step.parentIndex()).name()));
            }
            yaml.append(
                    step.function() == null
                            ? formatLine("    ", "queue", true)
                            : formatLine("    ", "java", getHandlerName(step)));
            step.settings().forEach((key, value) -> yaml.append(formatLine("    ", key, value.apply(codec))));
        }
        return yaml.toString();
    }

    private static String formatLine(String prefix, String key, Object value) {
        return prefix + key + ": " + Json.write(Json.toTree(value)) + "\n";
    }

    private String getHandlerName(StepDraft step) {
        return name + "." + step.name();
    }

    List<Handler> createHandlers(PayloadCodec codec) {
        return IntStream.range(0, steps.size())
                .filter(index -> steps.get(index).function() != null)
                .<Handler>mapToObj(index -> new StepHandler(
                        getHandlerName(steps.get(index)),
                        index == 0 ? null : steps.get(steps.get(index).parentIndex()),
                        steps.get(index),
                        steps.stream().noneMatch(step -> step.parentIndex() == index),
                        codec))
                .toList();
    }
}
