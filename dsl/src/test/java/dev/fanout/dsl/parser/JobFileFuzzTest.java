package dev.fanout.dsl.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.template.Template;
import dev.fanout.internal.json.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Mutated job files and templates either parse or produce a user error, and never crash or hang. */
class JobFileFuzzTest {
    private static final List<String> FUZZ_TOKENS = List.of(
            "${",
            "}",
            "$${",
            "${env.",
            "${run.id}",
            "$",
            "\"",
            "'",
            "[",
            "]",
            "{",
            ":",
            ": ",
            "- ",
            "\n",
            "\n  ",
            "\t",
            "#",
            "&a ",
            "*a",
            "<<: ",
            "!!",
            "!x ",
            "|",
            ">",
            "---",
            "?",
            "~",
            "null",
            "-1",
            "0",
            "1e999999999",
            "99999999999999999999",
            "\\",
            "\\(",
            "\\u",
            "\0",
            "\uD800",
            "站",
            "%",
            "..",
            "(",
            ")",
            ",",
            " as $x ",
            "def f: f; f",
            ".[",
            "@",
            "P0D",
            "*/0",
            "/",
            "[".repeat(3_000),
            "(".repeat(3_000),
            "-".repeat(3_000));

    private static final List<String> EXAMPLES = JobFileParser.listJobFiles(Path.of("../examples")).stream()
            .map(JobFileParser::read)
            .toList();

    private static String mutateText(String text, Random random) {
        StringBuilder result = new StringBuilder(text);
        for (int editCount = 1 + random.nextInt(3); editCount > 0; editCount--) {
            int targetIndex = random.nextInt(result.length() + 1);
            int sourceIndex = random.nextInt(text.length());
            result.replace(
                    targetIndex,
                    targetIndex + (random.nextBoolean() ? 0 : random.nextInt(12)),
                    random.nextInt(4) == 0
                            ? text.substring(sourceIndex, Math.min(text.length(), sourceIndex + random.nextInt(60)))
                            : FUZZ_TOKENS.get(random.nextInt(FUZZ_TOKENS.size())));
        }
        return result.toString();
    }

    private static Throwable catchFailure(Runnable action) {
        return assertTimeoutPreemptively(Duration.ofMinutes(1), () -> catchThrowable(action::run));
    }

    @Property(seed = "11", tries = 3_000)
    void mutatedJobFileParsesOrFailsWithFileName(@ForAll Random random) {
        String text = mutateText(EXAMPLES.get(random.nextInt(EXAMPLES.size())), random);
        Throwable failure = catchFailure(
                () -> assertThat(JobFileParser.parse("job.yaml", text).steps().steps())
                        .isNotEmpty());
        if (failure != null) {
            assertThat(failure)
                    .as(text)
                    .isInstanceOf(BadInputException.class)
                    .hasMessageStartingWith("job.yaml")
                    .hasMessageNotContaining("Exception");
        }
    }

    @Property(seed = "12", tries = 3_000)
    void mutatedTemplateRendersOrFailsWithUserError(@ForAll Random random) {
        String text = mutateText(
                "a/${row.id}/${run.time | shift(\"-P1D\") | date(\"yyyyMM\")}?q=${row.tags[0:1] | join(\"}\")}&k=${env.KEY}$${x}",
                random);
        Variables variables = Variables.ofZone(ZoneOffset.UTC)
                .withAll(Json.parseStored(
                        "{\"row\":{\"id\":7,\"tags\":[\"x\"]},\"run\":{\"time\":\"2024-01-01T00:00:00Z\"}}"));
        Throwable failure = catchFailure(() -> Template.parse(text).render(variables, name -> "secret"));
        if (failure != null) {
            assertThat(failure)
                    .as(text)
                    .isInstanceOfAny(BadInputException.class, StepException.class)
                    .hasMessageNotContaining("Exception");
        }
    }

    @Property(seed = "13")
    void escapedTextRendersUnchanged(@ForAll String before, @ForAll String after) {
        String text = before.replace("$", "") + "${" + after.replace("$", "");
        assertThat(Template.parse(text.replace("${", "$${")).render(Variables.ofZone(ZoneOffset.UTC), name -> ""))
                .isEqualTo(text);
    }
}
