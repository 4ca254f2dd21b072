package dev.fanout.dsl.model;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.dsl.template.Template;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Steps in the order of their file. They form a tree, in which each runs once for every row of its parent. Immutable. */
public final class StepSequence {
    public static final StepSequence EMPTY = new StepSequence(List.of());

    private final List<Step> steps;
    private final List<List<Step>> childStepsByIndex;
    private final boolean hasFanIn;
    private final boolean hasRemoval;
    private final List<VariableReference> credentialReferences;

    public StepSequence(List<Step> steps) {
        this.steps = List.copyOf(steps);
        childStepsByIndex = steps.stream()
                .map(parent -> steps.stream()
                        .filter(step -> step.link().parentIndex() == parent.index())
                        .toList())
                .toList();
        hasFanIn = steps.stream().anyMatch(Step::isFanIn);
        hasRemoval = steps.stream().anyMatch(Step::hasRemoval);
        credentialReferences = steps.stream()
                .map(Step::source)
                .flatMap(source -> source instanceof StepSource.Request request
                        ? request.headers().members().entrySet().stream()
                        : Stream.of())
                .filter(header -> header.getKey().matches("(?i)authorization|cookie"))
                .flatMap(header -> header.getValue().listTemplates())
                .flatMap(template -> template.filterParts(Template.Placeholder.class))
                .flatMap(placeholder -> placeholder.expression().getVariableReferences().stream())
                .filter(reference -> steps.stream().anyMatch(step -> step.name().equals(reference.variable())))
                .toList();
    }

    public List<Step> steps() {
        return steps;
    }

    public Step getFirstStep() {
        return steps.get(0);
    }

    public boolean hasFanIn() {
        return hasFanIn;
    }

    /** Returns the reads of steps' rows in Authorization and Cookie headers. */
    public List<VariableReference> getCredentialReferences() {
        return credentialReferences;
    }

    /** Returns the steps that run for each row of {@code step}, including its fan-ins. */
    public List<Step> listChildSteps(Step step) {
        return childStepsByIndex.get(step.index());
    }

    public @Nullable Step findParentStep(Step step) {
        return step.index() == 0 ? null : steps.get(step.link().parentIndex());
    }

    public @Nullable Step findStep(String name) {
        for (Step step : steps) {
            if (step.name().equals(name)) {
                return step;
            }
        }
        return null;
    }

    /** Returns {@code step} and its descendants, depth first. */
    public Stream<Step> streamSubtree(Step step) {
        return Stream.concat(Stream.of(step), listChildSteps(step).stream().flatMap(this::streamSubtree));
    }

    /** Returns the steps from the first one down to {@code step}. */
    public Stream<Step> streamPath(Step step) {
        Step parent = findParentStep(step);
        return Stream.concat(parent == null ? Stream.of() : streamPath(parent), Stream.of(step));
    }

    /** Returns true if a step runs while the run is planned, because no task is at or above it. */
    public boolean runsDuringPlanning(Step step) {
        return streamPath(step)
                .noneMatch(other -> other.isTask() || other.isFanIn() || other.source() instanceof StepSource.Queue);
    }

    /** Returns the names of the steps whose rows {@code step} can read. */
    public List<String> listAncestorNames(Step step) {
        return streamPath(step)
                .filter(other -> other.index() != step.index())
                .map(Step::name)
                .toList();
    }

    /**
     * Returns the names of the ancestors whose rows a task of {@code step} needs: those that its subtree references,
     * or all if its subtree calls a handler, which can read any row. A fan-in always has its parent's row.
     */
    public List<String> listRequiredStepNames(Step step) {
        List<Step> subtree = streamSubtree(step).toList();
        return listAncestorNames(step).stream()
                .filter(name -> subtree.stream()
                        .anyMatch(other -> other.source() instanceof StepSource.Java
                                || other.variables().contains(name)
                                || (other.isFanIn()
                                        && name.equals(requireNonNull(findParentStep(other))
                                                .name()))))
                .toList();
    }

    /** Returns true if a step has {@code missing}. */
    public boolean hasRemoval() {
        return hasRemoval;
    }
}
