package dev.fanout.dsl.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.internal.json.Json;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class StepDriverTest {
    /** Records each statement, each check of unique values and each task, in order. */
    private static final class RecordingStore implements SourceReader, StepSink {
        final List<String> events = new ArrayList<>();
        final Set<String> uniqueValues = new HashSet<>();

        @Override
        public InputStream openFile(String file) {
            return new ByteArrayInputStream("[1, 2]".getBytes(UTF_8));
        }

        @Override
        public void executeQuery(Query query, Consumer<JsonNode> rows) {
            events.add(query.step().name() + query.statements().get(0).parameters());
            rows.accept(Json.createObject());
        }

        @Override
        public void addEntry(StepOutput.Entry entry) {
            events.add(entry instanceof StepOutput.DeadTask dead ? "dead " + dead.input() : "task");
        }

        @Override
        public void flush() {}

        @Override
        public Set<String> recordAndFilterNewValues(Step step, List<String> values) {
            events.add("check");
            return values.stream().filter(uniqueValues::add).collect(Collectors.toSet());
        }
    }

    private static List<String> runSteps(EvaluationRules rules, String steps) {
        JobDefinition job = JobFileParser.parse("job", "name: job\nsteps: [" + steps + "]");
        RecordingStore store = new RecordingStore();
        StepDriver driver = new StepDriver(job.steps(), rules, store, store);
        driver.runStep(job.steps().getFirstStep(), TaskInput.atStepStart(Variables.ofZone(job.zone())));
        driver.flush();
        return store.events;
    }

    @Test
    void statementsRunDepthFirst() {
        assertThat(runSteps(
                        EvaluationRules.PLAN,
                        "{each: n, file: n.json}, {each: a, sql: 'select ${n}'}, {each: b, sql: 'select ${n}'}"))
                .containsExactly("a[1]", "b[1]", "a[2]", "b[2]");
    }

    @Test
    void uniqueValuesAreCheckedInOneBatch() {
        assertThat(runSteps(EvaluationRules.PLAN, "{each: n, list: [1, 2, 1]}, {each: a, unique: ., java: a}"))
                .containsExactly("check", "task", "task");
    }

    @Test
    void deferredStepsRunBeforeLargeRangeEnds() {
        List<String> events =
                runSteps(EvaluationRules.PLAN, "{each: n, range: {from: 1, to: 50000}}, {each: a, unique: ., java: a}");

        assertThat(Collections.frequency(events, "task")).isEqualTo(50_000);
        assertThat(Collections.frequency(events, "check")).isBetween(5, 100);
    }

    @Test
    void largeEarlierRowLimitsBatchOfDeferredSteps() {
        String steps =
                "{each: n, range: {from: 1, to: 100}, fields: {n: ., text: '\"x\" * 100000'}}, {each: id, list: '[.n]'}, {each: a, unique: ., java: a}";

        assertThat(Collections.frequency(runSteps(EvaluationRules.PLAN, steps), "check"))
                .isGreaterThan(10);
    }

    @Test
    void failedRowOfPlanBecomesDeadTask() {
        assertThat(runSteps(
                        EvaluationRules.PLAN, "{each: n, list: [x, '2'], fields: {n: tonumber}}, {each: a, java: a}"))
                .containsExactly("dead {\"@index\":1,\"@row\":\"x\"}", "task");
    }

    @Test
    void failedRowOfTaskFailsEvaluation() {
        assertThatThrownBy(() -> runSteps(
                        EvaluationRules.TASK, "{each: n, list: [x], fields: {n: tonumber}}, {each: a, java: a}"))
                .hasMessageStartingWith("field n");
    }

    @Test
    void replayCreatesNoTasks() {
        assertThat(runSteps(
                        EvaluationRules.REPLAY, "{each: n, list: [1]}, {each: q, sql: select 1}, {each: a, java: a}"))
                .containsExactly("q[]");
    }
}
