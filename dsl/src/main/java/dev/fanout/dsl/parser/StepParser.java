package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.model.AttemptPolicy;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepLink;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.internal.concurrent.TaskTimeouts;
import dev.fanout.internal.time.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Parses a list of steps, tracking the variables in scope for each. */
final class StepParser {
    static final List<String> KEYS = Stream.of(
                    List.of("each", "unique", "rows", "fields", "save", "batch", "attempts", "backoff", "timeout"),
                    StepLinkParser.KEYS,
                    LimitsParser.KEYS,
                    SourceParser.KEYS)
            .flatMap(List::stream)
            .toList();

    private static final int MAX_STEPS = 100;
    private static final int MAX_BATCH_SIZE = 100_000;
    private static final List<String> RESERVED_NAMES =
            List.of("run", "response", "page", "index", "env", "ENV", "__loc__");

    private final AttemptPolicy jobPolicy;
    private final Set<String> secrets;
    private final List<Step> steps = new ArrayList<>();
    private final JobParameters parameters;
    private final boolean isHook;

    private StepParser(AttemptPolicy jobPolicy, JobParameters parameters, Set<String> secrets, boolean isHook) {
        this.jobPolicy = jobPolicy;
        this.parameters = parameters;
        this.secrets = secrets;
        this.isHook = isHook;
    }

    static StepSequence parseSteps(
            YamlValue list, AttemptPolicy policy, JobParameters parameters, Set<String> secrets) {
        StepSequence sequence = new StepParser(policy, parameters, secrets, false).parse(list);
        sequence.steps().stream()
                .filter(step -> sequence.listChildSteps(step).isEmpty())
                .forEach(step -> validateLastStep(list, step));
        return sequence;
    }

    /** {@code step} is the last one of its branch. */
    private static void validateLastStep(YamlValue list, Step step) {
        if (step.source() instanceof StepSource.Queue) {
            throw list.createError("a queue step needs a later step that processes its payloads");
        }
        if (step.source() instanceof StepSource.Request request
                && request.method().equals("GET")
                && step.save() == null) {
            throw list.asList()
                    .get(step.index())
                    .createError("the last step gets pages and has no save:, so nothing would be kept");
        }
        if (step.batchSize() > 0) {
            throw list.asList()
                    .get(step.index())
                    .createError("batch groups a step's rows for later steps, and none takes the rows of " + step.name()
                            + "; put it on the step that produces the rows");
        }
    }

    static StepSequence parseHook(YamlValue list, AttemptPolicy policy, JobParameters parameters, Set<String> secrets) {
        return new StepParser(policy, parameters, secrets, true).parse(list);
    }

    static AttemptPolicy parsePolicy(YamlMap map, AttemptPolicy defaults) {
        return new AttemptPolicy(
                map.find("attempts").map(value -> value.parseInteger(1, 10_000)).orElse(defaults.attempts()),
                map.find("backoff")
                        .map(value -> value.parseWith(Durations::parse))
                        .orElse(defaults.backoff()),
                map.find("timeout")
                        .map(value -> value.parseWith(StepParser::parseTimeout))
                        .orElse(defaults.timeout()));
    }

    private static Duration parseTimeout(String text) {
        Duration timeout = Durations.parse(text);
        if (timeout.isZero() || timeout.compareTo(TaskTimeouts.MAX_TIMEOUT) > 0) {
            throw new BadInputException("it must be from 1ms to 24h; found " + text);
        }
        return timeout;
    }

    private StepSequence parse(YamlValue list) {
        List<YamlValue> items = list.asList();
        if (items.isEmpty() || items.size() > MAX_STEPS) {
            throw list.createError(list.getKey() + " must have from 1 to " + MAX_STEPS + " steps");
        }
        for (YamlValue item : items) {
            steps.add(parseStep(item.asMap(KEYS)));
        }
        return new StepSequence(steps);
    }

    private Step parseStep(YamlMap step) {
        String name = step.require("each").parseWith(this::parseName);
        StepSequence earlierSteps = new StepSequence(steps);
        StepLink link = StepLinkParser.parse(step, earlierSteps);
        SymbolTable symbols = createSymbolTable(link, earlierSteps);
        SourceParser sourceParser = new SourceParser(step, symbols, secrets);
        StepSource source = sourceParser.parse();
        if (isHook
                || link.trigger() != StepLink.Trigger.ROW
                || !(steps.isEmpty() || earlierSteps.runsDuringPlanning(steps.get(link.parentIndex())))) {
            step.rejectKeys(List.of("file"), "is allowed only in steps:, before the first get, post or java step");
        }
        validateQueueUse(step, source);
        SymbolTable rowSymbols = sourceParser.getRowSymbols();
        Map<String, Expression> fields = new LinkedHashMap<>();
        step.find("fields")
                .ifPresent(value -> value.getMembers()
                        .forEach((field, expression) ->
                                fields.put(field, rowSymbols.withName("index").compileExpression(expression))));
        return new Step(
                name,
                steps.size(),
                link,
                source,
                step.find("unique").map(symbols::compileExpression).orElse(null),
                step.find("rows").map(rowSymbols::compileExpression).orElse(null),
                Collections.unmodifiableMap(fields),
                step.find("save")
                        .map(value -> SaveParser.parse(value, fields.keySet()))
                        .orElse(null),
                step.find("batch")
                        .map(value -> value.parseInteger(1, MAX_BATCH_SIZE))
                        .orElse(0),
                parsePolicy(step, jobPolicy),
                LimitsParser.parseStepLimits(step, symbols),
                symbols.getUsedNames());
    }

    private SymbolTable createSymbolTable(StepLink link, StepSequence earlierSteps) {
        List<String> ancestorNames = steps.isEmpty()
                ? List.of()
                : earlierSteps
                        .streamPath(steps.get(link.parentIndex()))
                        .map(Step::name)
                        .toList();
        SymbolTable symbols = SymbolTable.forStep(
                parameters,
                ancestorNames,
                steps.stream()
                        .map(Step::name)
                        .filter(name -> !ancestorNames.contains(name))
                        .toList());
        return link.trigger() == StepLink.Trigger.ROW ? symbols : symbols.withName(Step.CHILDREN);
    }

    private void validateQueueUse(YamlMap step, StepSource source) {
        if (source instanceof StepSource.Queue && (!steps.isEmpty() || isHook)) {
            step.rejectKeys(List.of("queue"), "is allowed only in the first of steps:");
        }
        if (!steps.isEmpty() && steps.get(0).source() instanceof StepSource.Queue) {
            step.rejectKeys(
                    List.of("abort"), "would cancel unrelated tasks of the queue; use skip, or let the task fail");
            if (steps.size() == 1) {
                step.rejectKeys(List.of("unique"), "cannot follow a queue step; enqueue with a key instead");
            }
        }
    }

    private String parseName(String name) {
        if (!name.matches("[A-Za-z_]\\w{0,62}")) {
            throw new BadInputException(
                    "a step's name is a jq variable: letters, digits and _, as in bus_line; found " + name);
        }
        if (RESERVED_NAMES.contains(name)
                || (name.equals(JobParameters.VARIABLE)
                        && !parameters.declared().isEmpty())) {
            throw new BadInputException("$" + name + " is built in; choose another name");
        }
        if (steps.stream().anyMatch(step -> step.name().equals(name))) {
            throw new BadInputException("an earlier step is named " + name + " too");
        }
        try {
            Expression.compile("$" + name);
        } catch (BadInputException e) {
            throw new BadInputException(name + " is a reserved word in jq; choose another name", e);
        }
        return name;
    }
}
