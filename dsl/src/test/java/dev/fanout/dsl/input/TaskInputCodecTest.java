package dev.fanout.dsl.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskInputCodecTest {
    private static final JobDefinition JOB =
            JobFileParser.parse("job", "name: job\nsteps: [{each: a, list: [1]}, {each: b, java: b}]");

    private static TaskInput decodeInput(String json) {
        return TaskInputCodec.decode(Json.parseStored(json), JOB.steps(), Variables.ofZone(JOB.zone()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {"a":1}                                                                               | StepStart
        {"a":1,"@public":true,"@admitted":true}                                               | AfterUniqueCheck
        {"a":1,"@index":7,"@row":null}                                                        | FailedRow
        {"a":1,"page":"x","@page":{"series":5,"number":2,"rows":10,"origin":"http://a.example"}} | NextPage
        """)
    void storedInputSurvivesRoundTrip(String json, String startType) {
        TaskInput input = decodeInput(json);

        assertThat(input.start().getClass().getSimpleName()).isEqualTo(startType);
        assertThat(TaskInputCodec.encode(input, StepSequence.EMPTY, List.of("a")))
                .isEqualTo(json);
    }

    @Test
    void childDoesNotInheritItsParentsStart() {
        Variables parentVariables =
                decodeInput("{\"a\":1,\"@index\":7,\"@row\":2}").variables();

        assertThat(TaskInputCodec.encode(TaskInput.atStepStart(parentVariables), StepSequence.EMPTY, List.of("a")))
                .isEqualTo("{\"a\":1}");
    }
}
