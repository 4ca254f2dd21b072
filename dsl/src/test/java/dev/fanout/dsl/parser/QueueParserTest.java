package dev.fanout.dsl.parser;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Job;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueParserTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                steps: [{each: a, queue: true}]                                             | needs a later step
                steps: [{each: a, list: [1]}, {each: b, queue: true}]                       | only in the first
                steps: [{each: a, queue: true, rows: .}, {each: b, java: b}]                | does not go with queue
                steps: [{each: a, queue: true}, {each: b, java: b, unique: $a}]             | enqueue with a key
                steps: [{each: a, queue: true}, {each: b, java: b, abort: 'true'}]          | unrelated tasks
                schedule: '@daily', steps: [{each: a, queue: true}, {each: b, java: b}]     | does not go with a queue step
                steps: [{each: a, list: [1], rate: 1/s}]                                    | goes only with get
                steps: [{each: a, java: a, concurrency: {max: 1, per: $b}}]                 | unknown variable $b
                http: {rate: 1/s}, steps: [{each: a, java: a}]                              | this job has none
                """)
    void invalidJobIsRejected(String settings, String expectedError) {
        assertThatThrownBy(() -> JobFileParser.parse("job", "{name: job, " + settings + "}"))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(expectedError);
    }

    @Test
    void errorInJavaJobNamesStep() {
        Job<?> job = Job.manual("job")
                .fanOut("line", String.class, task -> List.of())
                .process("fetch", (line, task) -> {})
                .rate("fast")
                .process("store", (line, task) -> {})
                .build();

        assertThatThrownBy(() -> JobFileParser.parse(job)).hasMessageStartingWith("job job, step fetch: rate:");
    }
}
