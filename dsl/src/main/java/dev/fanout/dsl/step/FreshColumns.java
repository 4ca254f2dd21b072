package dev.fanout.dsl.step;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the columns whose values a {@link Rerun} derives from fresh results alone. The analysis is conservative. */
public final class FreshColumns {
    private static final Set<String> STORED_VARIABLES = Set.of("run", JobParameters.VARIABLE, Step.CHILDREN);

    private final StepSequence steps;
    private final int firstFreshStep;

    /** The variables that the key columns are copied from. They identify the row, so they cannot be stale. */
    private final Set<VariableReference> keyReferences;

    private final Map<VariableReference, Boolean> isFreshByReference = new HashMap<>();

    private FreshColumns(StepSequence steps, int firstFreshStep, Set<VariableReference> keyReferences) {
        this.steps = steps;
        this.firstFreshStep = firstFreshStep;
        this.keyReferences = keyReferences;
    }

    /** Returns those of the columns that {@code step} saves which depend on no stored input. */
    public static List<String> find(StepSequence steps, Step step, Rerun rerun) {
        SaveTarget save = requireNonNull(step.save());
        Set<VariableReference> keyReferences = save.key().stream()
                .flatMap(column -> Stream.ofNullable(step.fields().get(column)))
                .filter(field -> field.toString().strip().matches("\\$\\w+(\\.\\w+)?"))
                .flatMap(field -> field.getVariableReferences().stream())
                .collect(Collectors.toSet());
        FreshColumns analysis = new FreshColumns(steps, rerun.firstFreshStep(), keyReferences);
        return save.columns().stream()
                .filter(column -> analysis.isFresh(step, column))
                .toList();
    }

    /** Tests one member of a step's row, or for a null {@code member} the whole row. */
    private boolean isFresh(Step step, @Nullable String member) {
        return step.index() >= firstFreshStep
                && isSourceFresh(step)
                && (step.rows() == null || isFresh(step.rows()))
                && step.fields().entrySet().stream()
                        .filter(field -> member == null || field.getKey().equals(member))
                        .allMatch(field -> isFresh(field.getValue()));
    }

    private boolean isSourceFresh(Step step) {
        StepSource source = step.source();
        if (source instanceof StepSource.Computed list) {
            return isFresh(list.expression())
                    && (step.index() == 0
                            || isFresh(new VariableReference(
                                    requireNonNull(steps.findParentStep(step)).name(), null)));
        }
        if (source instanceof StepSource.Items list) {
            return areFresh(list.items().listTemplates());
        }
        if (source instanceof StepSource.Range range) {
            return areFresh(Stream.of(range.from(), range.to(), range.by())
                    .filter(Objects::nonNull)
                    .flatMap(ValueTemplate::listTemplates));
        }
        if (source instanceof StepSource.Sql sql) {
            return areFresh(sql.statements().stream().flatMap(statement -> statement.parameters().stream()));
        }
        return step.isTask();
    }

    private boolean areFresh(Stream<Template> templates) {
        return templates
                .flatMap(template -> template.filterParts(Template.Placeholder.class))
                .allMatch(placeholder -> isFresh(placeholder.expression()));
    }

    private boolean isFresh(Expression expression) {
        return expression.getVariableReferences().stream().allMatch(this::isFresh);
    }

    private boolean isFresh(VariableReference reference) {
        Boolean cachedResult = isFreshByReference.get(reference);
        if (cachedResult == null) {
            Step step = steps.findStep(reference.variable());
            cachedResult = keyReferences.contains(reference)
                    || (step == null
                            ? !STORED_VARIABLES.contains(reference.variable())
                            : isFresh(step, reference.member()));
            isFreshByReference.put(reference, cachedResult);
        }
        return cachedResult;
    }
}
