package dev.fanout.dsl.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.content.ContentFormat;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Verifies that the manual and the JSON Schema match the parser. */
class DocumentationTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern CODE_BLOCK =
            Pattern.compile("(?s)(?:<!-- from (\\S+) -->\n)?```(yaml|java|xml)\n(.*?)```");
    private static final String SCHEMA_TEXT = read(ROOT.resolve("docs/job.schema.json"));
    private static final Schema SCHEMA =
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(SCHEMA_TEXT);
    private static final Map<String, List<String>> PARSER_KEYS_BY_POINTER = Map.of(
            "",
            JobFileParser.KEYS,
            "/properties/http",
            JobFileParser.HTTP_KEYS,
            "/properties/http/properties/auth",
            AuthParser.KEYS,
            "/properties/params/additionalProperties",
            ParametersParser.KEYS,
            "/definitions/step",
            StepParser.KEYS,
            "/definitions/step/properties/range",
            SourceParser.RANGE_KEYS,
            "/definitions/step/properties/page",
            SourceParser.PAGE_KEYS,
            "/definitions/step/properties/save",
            SaveParser.KEYS);

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Path> listPages() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of(ROOT.resolve("README.md")),
                            docs.filter(file -> file.toString().endsWith(".md")))
                    .toList();
        }
    }

    static List<Path> listExamples() {
        return JobFileParser.listJobFiles(ROOT.resolve("examples"));
    }

    private static void assertValid(String job) {
        assertThat(JobFileParser.parse("job", job).name()).isNotEmpty();
        assertThat(SCHEMA.validate(job, InputFormat.YAML)).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("listExamples")
    void exampleIsValidJob(Path example) {
        assertValid(read(example));
    }

    @ParameterizedTest
    @MethodSource("listPages")
    void snippetsAreSourceExcerptsOrValidJobs(Path page) {
        CODE_BLOCK.matcher(read(page)).results().forEach(block -> {
            if (block.group(1) != null) {
                assertThat(read(ROOT.resolve(block.group(1)))).containsIgnoringWhitespaces(block.group(3));
            } else {
                assertThat(block.group(2))
                        .as("the language of a snippet that names no source")
                        .isEqualTo("yaml");
                assertValid(block.group(3));
            }
        });
    }

    @ParameterizedTest
    @MethodSource("listPages")
    void relativeLinksResolve(Path page) {
        Pattern.compile("]\\(([^)#:]+)(#[^)]*)?\\)")
                .matcher(read(page))
                .results()
                .forEach(link -> assertThat(page.resolveSibling(link.group(1))).exists());
    }

    @Test
    void schemaAllowsExactlyParserKeys() {
        JsonNode schema = Json.parseStored(SCHEMA_TEXT);

        PARSER_KEYS_BY_POINTER.forEach((pointer, names) -> {
            assertThat(schema.at(pointer + "/properties").fieldNames())
                    .toIterable()
                    .containsExactlyInAnyOrderElementsOf(names);
            assertThat(schema.at(pointer + "/additionalProperties")).isEqualTo(BooleanNode.FALSE);
        });
    }

    @Test
    void schemaAllowsExactlyAuthKeys() {
        JsonNode auth = Json.parseStored(SCHEMA_TEXT).at("/properties/http/properties/auth/properties");

        Map.of("basic", AuthParser.BASIC_KEYS, "oauth2", AuthParser.OAUTH2_KEYS, "login", AuthParser.LOGIN_KEYS)
                .forEach((kind, names) -> assertThat(
                                auth.path(kind).path("properties").fieldNames())
                        .toIterable()
                        .containsExactlyInAnyOrderElementsOf(names));
    }

    @Test
    void manualMentionsEveryParserKey() {
        String manual = read(ROOT.resolve("docs/job-files.md"));

        PARSER_KEYS_BY_POINTER
                .values()
                .forEach(names -> assertThat(names).allMatch(name -> manual.contains("`" + name + "`")));
    }

    @Test
    void schemaListsEveryContentFormat() {
        assertThat(Json.parseStored(SCHEMA_TEXT).at("/definitions/step/properties/as/enum"))
                .map(JsonNode::asText)
                .containsExactlyElementsOf(ContentFormat.NAMES);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{name: Job, steps: [{each: a, list: [1]}]}",
                "{name: job, steps: []}",
                "{name: job, steps: [{each: a}]}",
                "{name: job, steps: [{each: a, list: [1], java: b}]}",
                "{name: job, timeout: soon, steps: [{each: a, list: [1]}]}",
                "{name: job, http: {rate: fast}, steps: [{each: a, list: [1]}]}",
                "{name: job, steps: [{each: a, list: [1], save: {table: t}}]}"
            })
    void parserAndSchemaBothRejectInvalidJob(String job) {
        assertThatThrownBy(() -> JobFileParser.parse("job", job)).isInstanceOf(BadInputException.class);
        assertThat(SCHEMA.validate(job, InputFormat.YAML)).isNotEmpty();
    }
}
