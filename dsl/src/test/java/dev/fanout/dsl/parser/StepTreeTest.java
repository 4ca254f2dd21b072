package dev.fanout.dsl.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.step.EvaluationRules;
import dev.fanout.dsl.step.StepEvaluator;
import dev.fanout.dsl.step.StepOutput;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StepTreeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                steps: [{each: line, java: a}, {each: b, from: lime, java: b}]                     | from: no earlier step is named lime; did you mean line?
                steps: [{each: line, java: a}, {each: done, after: done, java: b}]                 | after: no earlier step is named done; the choices are line
                steps: [{each: a, java: a}, {each: b, java: b}, {each: c, from: a, list: $b}]      | its step is on another branch, and here you can use $a, $run
                steps: [{each: a, java: a}, {each: b, java: b}, {each: c, after: a, list: $b}]     | its step is on another branch
                steps: [{each: a, java: a}, {each: b, list: $children}]                            | only in a step that has after
                steps: [{each: a, java: a}, {each: b, on_dead: continue, java: b}]                 | on_dead goes only with after
                steps: [{each: a, java: a}, {each: b, after: a, from: a, java: b}]                 | from does not go with after
                steps: [{each: a, list: [1]}, {each: b, after: a, file: b.csv}]                    | file is allowed only
                steps: [{each: children, java: a}, {each: b, after: children, java: b}]            | needs another name
                steps: [{each: a, queue: true}, {each: b, java: b}, {each: c, after: a, java: c}]  | cannot name a queue step
                steps: [{each: a, list: [1]}, {each: b, java: b, batch: 5}]                        | put it on the step that produces the rows
                steps: [{each: a, list: [1]}, {each: b, get: 'http://a'}, {each: c, from: a, java: c}] | has no save
                steps: [{each: a, list: $params.x}]                                                | the job declares no params
                params: {region: {type: string}}, steps: [{each: a, list: $params.regoin}]         | unknown parameter regoin; did you mean region?
                params: {p: {type: text}}, steps: [{each: a, java: a}]                             | the choices are string, integer
                params: {p: {type: date, default: today}}, steps: [{each: a, java: a}]             | default must be a date
                schedule: '@daily', params: {p: {type: date}}, steps: [{each: a, java: a}]         | needs a default
                tolerate: 101%, steps: [{each: a, java: a}]                                        | as in 5 or 0.1%
                tolerate: 0.1, steps: [{each: a, java: a}]                                         | as in 5 or 0.1%
                """)
    void invalidJobIsRejectedWithChoices(String members, String message) {
        assertThatThrownBy(() -> JobFileParser.parse("job.yaml", "{name: job, " + members + "}"))
                .hasMessageStartingWith("job.yaml:1")
                .hasMessageContaining(message);
    }

    @Test
    void stepsMayBeNamedParamsAndChildrenInJobThatUsesNeither() {
        StepSequence steps = JobFileParser.parse(
                        "job", "{name: job, steps: [{each: params, java: a}, {each: children, list: $params}]}")
                .steps();

        assertThat(steps.steps()).map(Step::name).containsExactly("params", "children");
    }

    @Test
    void taskKeepsOnlyRowsThatItsBranchReads() {
        StepSequence steps = JobFileParser.parse("job", """
                name: job
                steps:
                  - {each: a, list: [1]}
                  - {each: b, list: [1]}
                  - {each: c, post: "http://a/${a}"}
                  - {each: d, from: b, post: "http://a/${b}"}
                """).steps();

        assertThat(steps.listRequiredStepNames(steps.findStep("c"))).containsExactly("a");
        assertThat(steps.listRequiredStepNames(steps.findStep("d"))).containsExactly("b");
    }

    @Test
    void siblingRangesDoNotMultiply() {
        StepSequence steps = JobFileParser.parse("job", """
                name: job
                steps:
                  - {each: a, list: [1]}
                  - {each: b, range: {from: 1, to: 50000}}
                  - {each: c, from: a, range: {from: 1, to: 50000}}
                  - {each: d, java: d}
                """).steps();
        StepEvaluator evaluator = new StepEvaluator(steps, EvaluationRules.PLAN);
        List<StepOutput.Entry> entries = new ArrayList<>();

        evaluator.addInput(steps.getFirstStep(), TaskInput.atStepStart(Variables.ofZone(ZoneOffset.UTC)));
        evaluator.drainEntries(entries::add);

        assertThat(entries.size()).isEqualTo(50_000);
    }
}
