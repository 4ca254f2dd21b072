package dev.fanout.dsl.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.AttemptPolicy;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobFileParserTest {
    private static final String SAVE_KEYS = "fields: {id: .id}, save: {table: t, key: id}";
    private static final String CRLF_JOB =
            "name: job\r\nsteps:\r\n  - each: a\r\n    post: http://a/站?$top=1&$filter=x\r\n";

    private static Arguments createJobCase(String lines, String message) {
        return Arguments.of("name: job\nsteps: [{each: line, list: [1]}]\n" + lines, "job.yaml:3: ", message);
    }

    private static Arguments createStepCase(String keys, String message) {
        return Arguments.of(
                "name: job\nsteps:\n  - {each: line, list: [1]}\n  - {each: stop, " + keys + "}",
                "job.yaml:4: ",
                message);
    }

    private static Arguments createSaveCase(String keys, String message) {
        return createStepCase("list: [], fields: {id: .id}, save: {table: t, key: id, " + keys + "}", message);
    }

    static Stream<Arguments> listInvalidJobs() {
        return Stream.of(
                Arguments.of("", "job.yaml:1: ", "the file is empty"),
                Arguments.of("name: Bus Stops\nsteps: []", "job.yaml:1: ", "lower-case letters"),
                Arguments.of("name: job", "job.yaml:1: ", "steps: is missing"),
                Arguments.of("name: job\nsteps:\n\t- each: a", "job.yaml:3: ", "spaces, not tabs"),
                Arguments.of("name: job\nsteps: &a [{each: a, list: *a}]", "job.yaml:2: ", "nested past the limit"),
                Arguments.of("name:\u00A0job\nsteps: []", "job.yaml:2: ", "no-break space"),
                createJobCase("max_downtime: long", "is not a duration"),
                createJobCase("http: {auth: {basic: {user: a, password: b}}}", "this job has none"),
                createJobCase("http: {auth: {bearer: a}}", "unknown key bearer"),
                createJobCase(
                        "http: {auth: {oauth2: {token_url: 'https://a/', client_id: a}}}", "client_secret: is missing"),
                createJobCase(
                        "http: {auth: {login: {post: 'https://a/${run.id}'}}}", "only ${env.NAME} is allowed here"),
                createJobCase(
                        "on_success: [{each: a, list: [], save: {table: t, key: id, columns: auto, missing: delete}}]",
                        "does not go in a hook"),
                createJobCase(
                        "on_success: [{each: a, list: [], save: {table: a, key: id, columns: auto, publish: t}}, {each: b, list: [], save: {table: b, key: id, columns: auto, publish: t}}]",
                        "one topic of its own"),
                createSaveCase("columns: automatic", "columns cannot be automatic"),
                createSaveCase("missing: remove", "missing is delete or {mark: COLUMN}"),
                createSaveCase("missing: {mark: ID}", "mark needs a column of its own"),
                createSaveCase("max_removed: 5%", "goes only with missing"),
                createSaveCase("publish: fanout.job", "does not start with fanout."),
                createStepCase(
                        "get: 'http://a/?since=${run.previous}', fields: {id: .id}, save: {table: t, key: id, missing: delete}",
                        "reads $run.previous"),
                Arguments.of("""
                name: job
                steps:
                  - {each: a, list: [], save: {table: public.t, key: id, columns: auto, missing: delete}}
                  - {each: b, list: [], save: {table: T, key: id, columns: auto}}
                """, "job.yaml:4: ", "step a also saves to public.t"),
                createJobCase("shedule: x", "did you mean schedule?"),
                createJobCase("name: again", "name is given twice"),
                createJobCase("schedule: */5 * * * *", "put the schedule in quotes"),
                createJobCase("schedule: 0 25 * * *", "\"25\" is not a valid hour"),
                createJobCase("zone: Asia/Shangai", "did you mean Asia/Shanghai?"),
                createJobCase("timeout: 60", "a number and a unit"),
                createJobCase("attempts: 0", "from 1 to"),
                createJobCase("http: {rate: 5}", "as in 2/s"),
                createJobCase("on_success: [{each: a, file: a.csv}]", "only in steps:"),
                createStepCase("list: [1], sql: select 1", "found list and sql"),
                createStepCase("list: $lien.stops", "did you mean line?"),
                createStepCase("list: '$line | lenght'", "did you mean length?"),
                createStepCase("list: '$line | select(1; 2)'", "does not take 2 arguments"),
                createStepCase("list: '$line | debug_scope'", "unknown function debug_scope"),
                createStepCase("list: .站名", "write .\"站名\""),
                createStepCase("list: '${line.stops}'", "write $line.id instead"),
                createStepCase("list: $ENV.HOME", "a secret is written ${env.NAME}"),
                createStepCase("list: ['${env.TOKEN}']", "only in a request"),
                createStepCase("list: [1], as: html", "goes only with get or post or file"),
                createStepCase("range: {from: 1, to: ${line}}", "in quotes"),
                createStepCase("post: 'http://a/$line.id'", "is written ${line.id}"),
                createStepCase("post: 'http://a/{{ line.id }}'", "is written ${line.id}"),
                createStepCase("post: 'http://a/${line.id'", "no closing }"),
                createStepCase("post: 'http://a/${env.KEY | ascii_upcase}'", "must stand alone"),
                createStepCase("post: 'a.example/x'", "starts with http://"),
                createStepCase("post: 'http://a/${page}'", "only in a request that has page:"),
                createStepCase("post: 'http://a/', page: {next: .next}", "does not use ${page}"),
                createStepCase("post: 'http://a/${page}', page: {first: '${env.KEY}', next: .n}", "only in a request"),
                createStepCase("post: 'http://a/', json: {}, form: {}", "one body"),
                createStepCase("get: 'http://a/'", "nothing would be kept"),
                createStepCase("get: 'http://a/', as: html, " + SAVE_KEYS, "needs an expect:"),
                createStepCase("get: 'http://a/', fields: {id: .id}, save: {table: t}", "save needs a key:"),
                createStepCase("get: 'http://a/', fields: {id: .id}, save: {table: t, key: di}", "did you mean id?"),
                createStepCase(
                        "get: 'http://a/', fields: {id: .id}, save: {table: fanout.task, key: id}", "is reserved"),
                createStepCase(
                        "get: 'http://a/', save: {table: t, key: id, columns: {id: 'int); drop table t; --'}}",
                        "not a PostgreSQL type"),
                createStepCase("sql: \"select '${line}'\"", "cannot stand in quotes"),
                createStepCase(
                        "list: [1], save: {table: t, key: id, columns: {id: string}}", "type name for string is text"),
                createStepCase("file: rows.dat", "cannot tell the format"),
                createStepCase("get: 'http://a/?n=1', query: {n: 2}", "the parameter n is set twice"),
                createStepCase(
                        "get: '${page}', page: {first: 'http://a/?a=1&n=1', next: .next}, query: {n: 2}",
                        "the parameter n is set twice"),
                createStepCase("get: 'http://a/', header_line: 2", "goes only with a CSV"),
                createStepCase(
                        "get: 'http://a/', as: xml, rows: 'css(\"dc:creator\")'",
                        "write the XML name dc:creator as dc|creator"),
                createStepCase("list: 'input'", "input is not supported"),
                createStepCase("list: 'if . then 1'", "expected end at column 12"),
                createStepCase("list: '(1 as $a | $a), $a'", "unknown variable $a"),
                createStepCase("sql: 'insert into t values (1); COMMIT'", "`COMMIT` is not allowed"),
                createStepCase("sql: '/* a /* b */ c */ end'", "is not allowed"),
                createStepCase("sql: 'select (select 1 as case); commit'", "is not allowed"),
                createStepCase("sql: 'set transaction read only'", "is not allowed"));
    }

    @ParameterizedTest
    @MethodSource("listInvalidJobs")
    void validationErrorReportsLineAndSuggestedFix(String text, String expectedLocation, String message) {
        assertThatThrownBy(() -> JobFileParser.parse("job.yaml", text))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith(expectedLocation)
                .hasMessageContaining(message);
    }

    @Test
    void scalarsKeepSourceFormat() {
        JobDefinition job = JobFileParser.parse(
                "job",
                "name: job\nsteps: [{each: a, list: [NO, 0301, 1e5, 1.10, 12:30, 2024-01-01, true, '7', -0, 9007199254740993, ~]}]");

        JsonNode rows =
                ((StepSource.Items) job.steps().getFirstStep().source()).items().evaluate(Variables.ofZone(job.zone()));

        assertThat(Json.write(rows))
                .isEqualTo(
                        "[\"NO\",\"0301\",\"1e5\",1.10,\"12:30\",\"2024-01-01\",true,\"7\",\"-0\",9007199254740993,null]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void windowsFileWithByteOrderMarkIsAccepted(Charset charset, @TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("job.yaml"), "\uFEFF" + CRLF_JOB, charset);

        assertThat(JobFileParser.load(file).name()).isEqualTo("job");
    }

    @Test
    void latin1FileIsRejected(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(
                directory.resolve("job.yaml"), CRLF_JOB.replace("站", "é"), StandardCharsets.ISO_8859_1);

        assertThatThrownBy(() -> JobFileParser.load(file)).hasMessageContaining("save it as UTF-8");
    }

    private static JobDefinition parseGraphQlJob(String stepKey) {
        return JobFileParser.parse("job", """
                name: job
                steps:
                  - {each: repo, list: [1]}
                  - each: issues
                    post: https://api.example/graphql
                    %s
                """.formatted(stepKey));
    }

    @Test
    void graphQlVariableNamedLikeStepIsAccepted() {
        assertThatCode(() -> parseGraphQlJob("json: {query: \"query($repo: ID!) { node(id: $repo) { id } }\"}"))
                .doesNotThrowAnyException();
    }

    @Test
    void shadowedRowIsStillRequired() {
        JobDefinition job = parseGraphQlJob("fields: {id: \"$repo.id as $repo | $repo\"}");

        assertThat(job.steps().listRequiredStepNames(job.steps().steps().get(1)))
                .containsExactly("repo");
    }

    @Test
    void stepOverridesJobAttemptPolicy() {
        JobDefinition job =
                JobFileParser.parse("job", "name: job\nattempts: 3\nsteps: [{each: a, java: a, timeout: 1.5s}]");

        assertThat(job.steps().getFirstStep().policy())
                .isEqualTo(new AttemptPolicy(3, Duration.ofSeconds(2), Duration.ofMillis(1_500)));
    }

    @Property(seed = "2", tries = 500)
    void mutatedExampleParsesOrFailsWithFileName(
            @ForAll @IntRange(max = 600) int offset,
            @ForAll @IntRange(max = 6) int deletedLength,
            @ForAll @IntRange(max = 19) int insertedCharIndex)
            throws IOException {
        String original =
                Files.readString(Path.of("../examples/bus-stops.yaml")).replaceAll("#.*\n", "");
        int start = offset % original.length();
        String mutated = original.substring(0, start)
                + "{}[]:,$*&!|>'\"\n\t-?@\0".charAt(insertedCharIndex)
                + original.substring(Math.min(original.length(), start + deletedLength));
        try {
            assertThat(JobFileParser.parse("job.yaml", mutated).steps().steps()).isNotEmpty();
        } catch (BadInputException e) {
            assertThat(e).hasMessageStartingWith("job.yaml");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            http: {headers: {X-Key: a}}, steps: [{each: a, list: [x]}, {each: b, post: '${a}'}] | X-Key would never be sent
            http: {query: {n: 1}}, steps: [{each: a, post: 'http://a/?n=2'}]                    | the parameter n is set twice
            schedule: 0 0 9 1-7 * MON, steps: [{each: a, list: [1]}]                            | is ambiguous
            steps: [{each: a, list: '(def f: 1; f), f'   }]                                      | unknown function f
            steps: [{each: a, sql: commit}]                                                     | is not allowed
            """)
    void storedDefinitionLoadsAlthoughNewFileIsRejected(String members, String message) {
        String text = "{name: job, " + members + "}";

        assertThatThrownBy(() -> JobFileParser.parse("job.yaml", text))
                .hasMessageStartingWith("job.yaml:1")
                .hasMessageContaining(message);
        assertThat(JobFileParser.parseStored("job", text).name()).isEqualTo("job");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            select 1; select ';' -- ; commit                                                     | 2
            do $x$ begin perform 1; end $x$; select case when true then 1 end;                   | 2
            select e'\\'; commit', "a;b"                                                         | 1
            create function f() returns int begin atomic select case when true then 1 end; end   | 1
            create rule r as on insert to t do (select 1; select 2); select 1 as a$b$, 2 as c$b$ | 2
            """)
    void sqlIsSplitOnlyAtTopLevelSemicolons(String sql, int statementCount) {
        JobDefinition job = JobFileParser.parse("job", "name: job\nsteps:\n- each: a\n  sql: |\n    " + sql);

        assertThat(((StepSource.Sql) job.steps().getFirstStep().source()).statements())
                .hasSize(statementCount);
    }
}
