package dev.fanout.dsl.parser;

import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepLink;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.internal.text.NameSuggester;
import java.util.List;
import java.util.Optional;

/** Parses {@code from}, {@code after} and {@code on_dead}, which position a step in the tree. */
final class StepLinkParser {
    static final List<String> KEYS = List.of("from", "after", "on_dead");

    private StepLinkParser() {}

    static StepLink parse(YamlMap step, StepSequence earlierSteps) {
        Optional<YamlValue> after = step.find("after");
        if (after.isEmpty()) {
            step.rejectKeys(List.of("on_dead"), "goes only with after");
            return new StepLink(
                    step.find("from")
                            .map(value -> parseParent(value, earlierSteps).index())
                            .orElse(earlierSteps.steps().size() - 1),
                    StepLink.Trigger.ROW);
        }
        step.rejectKeys(
                List.of("from", "unique"),
                "does not go with after, which runs once for each row of the step that it names");
        Step parent = parseParent(after.get(), earlierSteps);
        if (earlierSteps.streamPath(parent).anyMatch(other -> other.name().equals(Step.CHILDREN))) {
            throw after.get().createError("after provides $children, so the step named children needs another name");
        }
        boolean continuesOnDead = step.find("on_dead")
                .map(value -> value.requireOneOf(List.of("wait", "continue")).equals("continue"))
                .orElse(false);
        return new StepLink(
                parent.index(),
                continuesOnDead ? StepLink.Trigger.CHILDREN_ENDED : StepLink.Trigger.CHILDREN_SUCCEEDED);
    }

    private static Step parseParent(YamlValue value, StepSequence earlierSteps) {
        Step parent = earlierSteps.findStep(value.getText());
        if (parent == null) {
            throw value.createError(value.getKey() + ": no earlier step is named " + value.getText()
                    + NameSuggester.suggestOrList(
                            value.getText(),
                            earlierSteps.steps().stream().map(Step::name).toList()));
        }
        if (parent.source() instanceof StepSource.Queue) {
            throw value.createError(value.getKey()
                    + " cannot name a queue step, because each payload is exactly one task; name a later step");
        }
        return parent;
    }
}
