package dev.fanout.dsl.step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StepEvaluatorTest {
    private static List<String> planTaskInputs(String steps) {
        JobDefinition job = JobFileParser.parse(
                "job", "name: job\nzone: America/New_York\nsteps: [" + steps + ", {each: last, java: any}]");
        List<String> inputs = new ArrayList<>();
        StepEvaluator evaluator = new StepEvaluator(job.steps(), EvaluationRules.PLAN);
        evaluator.addInput(job.steps().getFirstStep(), TaskInput.atStepStart(Variables.ofZone(job.zone())));
        Stream.generate(evaluator::takeNextEntry)
                .takeWhile(Objects::nonNull)
                .forEach(entry -> inputs.add(((StepOutput.ChildTask) entry).input()));
        return inputs;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            from: 1, to: "3"                                          | 1 2 3
            from: 3, to: 1                                            |
            from: 10, to: 1, by: -4                                   | 10 6 2
            from: 0, to: 0.3, by: 0.1                                 | 0.0 0.1 0.2 0.3
            from: 9007199254740993, to: 9007199254740994              | 9007199254740993 9007199254740994
            from: 2024-01-31, to: 2024-03-31, by: P1M                 | 2024-01-31 2024-02-29 2024-03-31
            from: 2024-01-01, to: "2024-01-03T04:59:59Z"              | 2024-01-01 2024-01-02
            from: 2024-01-02, to: 2024-01-01, by: -P1D                | 2024-01-02 2024-01-01
            from: 2024-01-02, to: 2024-01-01                          |
            from: 2024-03-10, to: 2024-03-10, by: PT12H               | 2024-03-10T00:00:00-05:00 2024-03-10T13:00:00-04:00
            """)
    void rangeIncludesBothBounds(String range, String expected) {
        assertThat(planTaskInputs("{each: v, range: {" + range + "}}").stream()
                        .map(input -> Json.toText(Json.parseStored(input).get("v")))
                        .collect(Collectors.joining(" ")))
                .isEqualTo(Objects.toString(expected, ""));
    }

    @Test
    void fieldsOverrideRowMembersAndListReadsPreviousRow() {
        assertThat(
                        planTaskInputs(
                                "{each: a, list: [{x: 1, kids: [5]}], fields: {x: .x + 1, at: $index}}, {each: b, list: '.kids[]'}"))
                .containsExactly("{\"a\":{\"x\":2,\"kids\":[5],\"at\":1},\"b\":5}");
    }

    @Test
    void nestedRangesOverTaskLimitAreRejectedBeforeFirstTask() {
        assertThatThrownBy(() -> planTaskInputs(
                        "{each: a, range: {from: 1, to: 1000000}}, {each: b, range: {from: 1, to: 1000000}}"))
                .hasMessage("step b passes the limit of 100,000,000 tasks per run");
    }
}
