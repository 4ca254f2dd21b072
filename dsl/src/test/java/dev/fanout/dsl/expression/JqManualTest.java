package dev.fanout.dsl.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.runtime.JsonOrder;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the examples of jq 1.7.1's manual. */
class JqManualTest {
    /** The functions in the manual's examples that are rejected when a job is loaded. */
    private static final Pattern UNSUPPORTED = Pattern.compile("\\$ENV\\b|\\benv\\.");

    /** The examples that show a double's rounding, with the exact output. */
    private static final Map<String, String> EXACT_OUTPUTS = Map.of(
            ". as $big | [$big, $big + 1] | map(. > 10000000000000000000000000000000)", "[true, true]",
            ". == {\"b\": {\"d\": (4 + 1e-20), \"c\": 3}, \"a\":1}", "false");

    record Example(String program, String input, List<String> outputs) {}

    static Stream<Example> listExamples() throws IOException {
        Path directory = Path.of("../../shared/data/jq");
        if (!Files.exists(directory)) {
            return Stream.of((Example) null);
        }
        String text = Files.readString(directory.resolve("man.test")) + "\n\n"
                + Files.readString(directory.resolve("manonig.test"));
        return Stream.of(text.split("\n\\s*\n"))
                .map(block -> block.lines()
                        .filter(line -> !line.startsWith("#") && !line.isBlank())
                        .toList())
                .filter(lines -> lines.size() >= 2)
                .map(lines -> new Example(
                        lines.get(0),
                        lines.get(1),
                        EXACT_OUTPUTS.containsKey(lines.get(0))
                                ? List.of(EXACT_OUTPUTS.get(lines.get(0)))
                                : lines.subList(2, lines.size())));
    }

    @ParameterizedTest
    @MethodSource("listExamples")
    void exampleGivesDocumentedOutputs(Example example) {
        assumeTrue(example != null, "the public test data is not beside the checkout");
        if (UNSUPPORTED.matcher(example.program()).find()) {
            assertThatThrownBy(() -> JobFileParser.parse(
                            "job", "{name: a, steps: [{each: a, list: '" + example.program() + "'}]}"))
                    .hasMessageContaining("${env.NAME}");
            return;
        }
        List<JsonNode> outputs = Expression.compile(example.program())
                .evaluateAll(Variables.ofZone(ZoneOffset.UTC), Json.parseStored(example.input()));

        assertThat(outputs.stream().map(Json::write).map(Json::parseStored))
                .as(example.toString())
                .usingElementComparator(JsonOrder.INSTANCE)
                .containsExactlyElementsOf(
                        example.outputs().stream().map(Json::parseStored).toList());
    }
}
