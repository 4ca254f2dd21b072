package dev.fanout.dsl.params;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.json.Json;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobParametersTest {
    private static JobParameters declare(String params) {
        return JobFileParser.parse("job", "{name: job, params: {" + params + "}, steps: [{each: a, java: a}]}")
                .parameters();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', ignoreLeadingAndTrailingWhitespace = false, textBlock = """
                string| 0301 |" 0301 "
                string|null|"null"
                integer| +42 |42
                integer|9007199254740993|9007199254740993
                number|-.5|-0.5
                boolean|TRUE|true
                date|2024-02-29|"2024-02-29"
                list|a, b,|["a","b"]
                list|[1, "a,b"]|[1,"a,b"]
                list|``|[]
                """)
    void textIsConvertedToItsType(String type, String text, String expectedJson) {
        JsonNode values = declare("p: {type: " + type + "}").resolveValues(Map.of("p", TextNode.valueOf(text)));

        assertThat(Json.write(values.get("p"))).isEqualTo(expectedJson);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                string  | 7
                string  | null
                integer | 2.5
                integer | "1,000"
                number  | "1e999999999"
                boolean | "yes"
                date    | "2023-02-29"
                date    | "03/04/2024"
                list    | "[1,"
                list    | {}
                """)
    void illTypedValueIsRejected(String type, String json) {
        assertThatThrownBy(() -> declare("p: {type: " + type + "}").resolveValues(Map.of("p", Json.parseStored(json))))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith("parameter p must be");
    }

    @Test
    void unknownParameterListsChoices() {
        assertThatThrownBy(() -> declare("region: {type: string}, day: {type: date}")
                        .resolveValues(Map.of("customer", TextNode.valueOf("7"))))
                .hasMessage("unknown parameter customer; the choices are region, day");
    }

    @Test
    void parameterWithoutDefaultIsRequired() {
        assertThatThrownBy(() -> declare("day: {type: date}").resolveValues(Map.of()))
                .hasMessageStartingWith("parameter day is missing");
    }

    @Test
    void oversizedValuesAreRejected() {
        assertThatThrownBy(() ->
                        declare("p: {type: string}").resolveValues(Map.of("p", TextNode.valueOf("x".repeat(70_000)))))
                .hasMessageContaining("limit of 65,536");
    }

    @Test
    void defaultThatIsSubmittedAsTextIsStillTheDefault() {
        JobParameters parameters = declare("n: {type: number, default: 1.50}, ids: {type: list, default: [1, a]}");

        assertThat(parameters.areDefaults(parameters.resolveValues(
                        Map.of("n", TextNode.valueOf("1.50"), "ids", TextNode.valueOf("[1,\"a\"]")))))
                .isTrue();
        assertThat(parameters.areDefaults(parameters.resolveValues(Map.of("n", TextNode.valueOf("2")))))
                .isFalse();
    }
}
