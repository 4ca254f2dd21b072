package dev.fanout.dsl.parser;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.expression.syntax.VariableReference;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.SyncSettings;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.dsl.template.Template;
import dev.fanout.internal.text.Names;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the keys of {@code save} that keep a table in sync, and checks them against the whole job. */
final class SyncParser {
    private static final Tolerance DEFAULT_MAX_REMOVED = Tolerance.parse("20%");

    private SyncParser() {}

    static SyncSettings parse(YamlMap save, List<String> columns) {
        if (save.find("missing").isEmpty()) {
            save.rejectKeys(List.of("max_removed"), "goes only with missing");
        }
        return new SyncSettings(
                save.find("missing")
                        .map(missing -> new SyncSettings.Removal(
                                parseMarkColumn(missing, columns),
                                save.find("max_removed")
                                        .map(max -> max.parseWith(Tolerance::parse))
                                        .orElse(DEFAULT_MAX_REMOVED)))
                        .orElse(null),
                save.find("min_rows")
                        .map(min -> min.parseInteger(1, 999_999_999))
                        .orElse(0),
                save.find("publish")
                        .map(topic -> topic.parseWith(SyncParser::parseTopic))
                        .orElse(null));
    }

    private static @Nullable String parseMarkColumn(YamlValue missing, List<String> columns) {
        if (!missing.isMap()) {
            if (!missing.getText().equals("delete")) {
                throw missing.createError("missing is delete or {mark: COLUMN}; found " + missing.getText());
            }
            return null;
        }
        YamlValue mark = missing.asMap(List.of("mark")).require("mark");
        if (!SaveTarget.isValidIdentifier(mark.getText())
                || !Names.findIgnoringCase(mark.getText(), columns).isEmpty()) {
            throw mark.createError(
                    "mark needs a column of its own, with a name of 1 to 63 bytes; found " + mark.getText());
        }
        return mark.getText();
    }

    private static String parseTopic(String topic) {
        if (!topic.matches("[A-Za-z0-9][\\w.-]{0,199}") || topic.startsWith("fanout.")) {
            throw new BadInputException(
                    "a topic has up to 200 letters, digits, dots, hyphens and underscores, and does not start with fanout.; found "
                            + topic);
        }
        return topic;
    }

    /** {@code yaml} is the mapping that {@code job} was parsed from. */
    static void validateJob(JobDefinition job, YamlMap yaml) {
        Map<String, StepSequence> sequences =
                Map.of("steps", job.steps(), "on_success", job.onSuccess(), "on_failure", job.onFailure());
        sequences.forEach((key, sequence) -> sequence.steps().stream()
                .filter(step -> step.save() != null)
                .forEach(step -> {
                    YamlMap save = yaml.require(key)
                            .asList()
                            .get(step.index())
                            .asMap(StepParser.KEYS)
                            .require("save")
                            .asMap(SaveParser.KEYS);
                    if (job.isQueue() || !key.equals("steps")) {
                        save.rejectKeys(
                                List.of("missing", "min_rows"),
                                "applies at the end of a job's run, so it does not go in a "
                                        + (job.isQueue() ? "queue" : "hook"));
                    }
                    if (readsPreviousTime(job)) {
                        save.rejectKeys(
                                List.of("missing"),
                                "needs a run that sees every row, but this job reads $run.previous; use a second job for a full refresh");
                    }
                    sequence.steps()
                            .subList(0, step.index())
                            .forEach(earlier -> requireSameSync(earlier, requireNonNull(step.save()), save.self()));
                    job.listAllSteps()
                            .forEach(other -> requireSameFeed(other, requireNonNull(step.save()), save.self()));
                }));
    }

    private static boolean readsPreviousTime(JobDefinition job) {
        return job.steps().steps().stream().anyMatch(step -> step.variables().contains(Step.PREVIOUS_TIME))
                || Stream.concat(
                                job.http().query().listTemplates(),
                                job.http().headers().listTemplates())
                        .flatMap(template -> template.filterParts(Template.Placeholder.class))
                        .flatMap(placeholder -> placeholder.expression().getVariableReferences().stream())
                        .anyMatch(VariableReference::mayReadPreviousTime);
    }

    /** A step that saved to the table without these settings would have its rows removed, or missing from the feed. */
    private static void requireSameSync(Step earlier, SaveTarget save, YamlValue location) {
        SaveTarget other = earlier.save();
        if (other == null
                || !mayBeSameTable(other.table(), save.table())
                || (other.sync().equals(SyncSettings.NONE) && save.sync().equals(SyncSettings.NONE))) {
            return;
        }
        if (!other.table().equals(save.table())
                || !other.key().equals(save.key())
                || !other.sync().equals(save.sync())) {
            throw location.createError("step " + earlier.name() + " also saves to " + other.getTableName()
                    + ", so both need the same table, key, missing, max_removed, min_rows and publish");
        }
    }

    /** A feed must have all changes of its table, and the keys of two tables would collide in one topic. */
    private static void requireSameFeed(Step otherStep, SaveTarget save, YamlValue location) {
        SaveTarget other = otherStep.save();
        String topic = other == null ? null : other.sync().topic();
        if (other != null
                && topic != null
                && mayBeSameTable(other.table(), save.table())
                        != topic.equals(save.sync().topic())) {
            throw location.createError("step " + otherStep.name() + " publishes " + other.getTableName() + " to "
                    + topic + "; each table needs one topic of its own, in every step that saves to it");
        }
    }

    private static boolean mayBeSameTable(List<String> first, List<String> second) {
        return first.get(first.size() - 1).equalsIgnoreCase(second.get(second.size() - 1))
                && (first.size() == 1 || second.size() == 1 || first.get(0).equalsIgnoreCase(second.get(0)));
    }
}
