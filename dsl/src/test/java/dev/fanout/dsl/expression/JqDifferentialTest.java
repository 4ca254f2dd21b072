package dev.fanout.dsl.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares expressions with the real jq 1.7, which {@code FANOUT_TEST_JQ} names. {@code -Djq.seed} and {@code
 * -Djq.batches} change the generated programs.
 */
class JqDifferentialTest {
    private static final int PROGRAMS_PER_BATCH = 100;
    private static final int INPUTS_PER_BATCH = 12;

    /** The results of maths functions can differ from the C library's in the last digits. */
    private static final Comparator<JsonNode> WITHIN_ROUNDING = (left, right) -> left.equals(right)
                    || (left.isNumber()
                            && right.isNumber()
                            && Math.abs(left.doubleValue() - right.doubleValue())
                                    <= 1e-14 * Math.abs(left.doubleValue()))
            ? 0
            : 1;

    private final String binary = System.getenv("FANOUT_TEST_JQ");

    @TempDir
    Path directory;

    @Test
    void generatedProgramsGiveSameOutputsAndErrors() throws Exception {
        JqProgramGenerator generator = new JqProgramGenerator(Long.getLong("jq.seed", 1));
        List<String> differences = new ArrayList<>();
        for (int batch = 0; batch < Integer.getInteger("jq.batches", 30); batch++) {
            differences.addAll(findDifferences(
                    Stream.generate(generator::generateProgram)
                            .limit(PROGRAMS_PER_BATCH)
                            .toList(),
                    Stream.generate(() -> generator.generateInput(2))
                            .limit(INPUTS_PER_BATCH)
                            .toList()));
        }
        assertThat(differences).isEmpty();
    }

    @Test
    void mathFunctionsGiveSameOutputs() throws Exception {
        List<String> programs = Stream.concat(
                        Stream.of(
                                ("floor ceil round rint nearbyint trunc sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p logb"
                                                + " sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh significand frexp modf fabs")
                                        .split(" ")),
                        Stream.of("pow atan2 hypot fmod remainder drem copysign ldexp scalb fmax fmin fdim".split(" "))
                                .map(name -> name + "(.; 3, -2)"))
                .toList();

        assertThat(findDifferences(programs, List.of("0.5", "-0.75", "2.5", "8", "-3", "95", "0.001", "null", "\"1\"")))
                .isEmpty();
    }

    @Test
    void timeFunctionsGiveSameOutputs() throws Exception {
        List<String> programs = List.of(
                "gmtime",
                "gmtime | mktime",
                "todate",
                "todate | fromdate",
                "gmtime | todate",
                "strftime(\"%a %A %b %B %C %d %e %F %G %V %U %W %H %I %j %m %M %p %S %T %u %w %y %Y %z %% %D %R %c %-d %s\")",
                "strftime(\"%a, %d %b %Y %H:%M:%S +0100\") | strptime(\"%a, %d %b %Y %H:%M:%S %z\")",
                "strftime(\"%B %e, %Y %I:%M %p\") | strptime(\"%B %d, %Y %I:%M %p\")",
                "strftime(\"%Y%m%d\") | strptime(\"%Y%m%d\")",
                "strftime(\"%d/%m/%y %H\") | strptime(\"%d/%m/%y %H\")");

        assertThat(findDifferences(programs, List.of("0", "1709625600", "1735603199.5", "951782400", "\"2024-03-05\"")))
                .isEmpty();
    }

    private List<String> findDifferences(List<String> programs, List<String> inputs) throws Exception {
        assumeTrue(binary != null, "FANOUT_TEST_JQ does not name a jq 1.7 binary");
        // Each result lists the outputs, and ends in "error" if the program fails.
        List<String> wrapped = programs.stream()
                .map(program -> "[try ((" + program + ") | [.]) catch \"error\"]")
                .toList();
        Path programFile = Files.writeString(directory.resolve("program.jq"), String.join(",\n", wrapped));
        Path inputFile = Files.write(directory.resolve("input.json"), inputs);
        ProcessBuilder command = new ProcessBuilder(binary, "-c", "-f", programFile.toString(), inputFile.toString());
        command.environment().put("TZ", "UTC");
        Process jq = command.redirectErrorStream(true).start();
        List<String> lines =
                new String(jq.getInputStream().readAllBytes(), UTF_8).lines().toList();
        assertThat(jq.waitFor())
                .as("jq printed %s", lines.subList(Math.max(0, lines.size() - 4), lines.size()))
                .isZero();

        List<String> differences = new ArrayList<>();
        for (int i = 0; i < programs.size(); i++) {
            Expression expression = Expression.compile(wrapped.get(i));
            for (int j = 0; j < inputs.size(); j++) {
                String expected = lines.get(j * programs.size() + i);
                String actual = Json.write(
                        expression.evaluateSingle(Variables.ofZone(ZoneOffset.UTC), Json.parseStored(inputs.get(j))));
                if (!Json.parseStored(actual).equals(WITHIN_ROUNDING, Json.parseStored(expected))) {
                    differences.add("%n%s on %s: expected %s, found %s"
                            .formatted(programs.get(i), inputs.get(j), expected, actual));
                    break;
                }
            }
        }
        return differences;
    }
}
