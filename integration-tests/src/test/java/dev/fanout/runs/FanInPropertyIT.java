package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.step.EvaluationRules;
import dev.fanout.dsl.step.StepEvaluator;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.InvariantChecker;
import dev.fanout.internal.json.Json;
import dev.fanout.producer.internal.run.FanInService;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.outcome.OutcomeStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Plays the workers and the scheduler of a random tree in a random order, with failures, cancels and retries. Each
 * fan-in is checked at the moment of its creation.
 */
class FanInPropertyIT {
    private static final String STEPS = """
                steps:
                  - {each: a, list: [a1, a2, a3]}
                  - {each: b, java: b}
                  - {each: c, java: c}
                  - {each: after_b, after: b, on_dead: %s, java: after_b}
                  - {each: d, java: d}
                  - {each: e, from: a, java: e}
                  - {each: after_a, after: a, on_dead: %s, java: after_a}
                """;

    /** The tasks {@code t} that the fan-in {@code f} waits for. */
    private static final String TASKS_BELOW = """
                from fanout.tasks t where t.run_id = f.run_id
                  and case f.step when 'after_a' then t.step <> 'after_a' and t.input::jsonb -> 'a' = f.input::jsonb -> 'a'
                                  else t.step = 'c' and t.input::jsonb -> 'b' = f.input::jsonb -> 'b' end
                """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final List<String> expectedFanIns = new ArrayList<>();
    private final List<String> waitingSteps = new ArrayList<>();
    private Random random;
    private long runId;
    private long lastCheckedId;

    @Test
    void eachFanInRunsOnceAfterItsTasksAndEveryRunEnds() {
        for (int seed = 0; seed < Integer.getInteger("fan-in.seeds", 8); seed++) {
            startRun(seed);
            for (int iteration = 0; !fixture.getClient().run(runId).hasSucceeded(); iteration++) {
                assertThat(iteration).as("iterations of seed %d", seed).isLessThan(500);
                performRandomOperation(iteration < 40);
                checkNewFanIns(seed);
            }

            assertThat(fixture.queryRows(
                            "select input::jsonb ->> substr(step, 7) from fanout.tasks where step like 'after%' and run_id = "
                                    + runId))
                    .as("fan-ins of seed %d", seed)
                    .containsExactlyInAnyOrderElementsOf(expectedFanIns);
        }
        assertThat(fixture.queryRows(InvariantChecker.INCONSISTENT_RUNS_QUERY)).isEmpty();
        assertThat(fixture.countRows("fanout.fan_in") + fixture.countRows("fanout.fan_in_change"))
                .isZero();
    }

    private void startRun(int seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        expectedFanIns.clear();
        expectedFanIns.addAll(List.of("a1", "a2", "a3"));
        waitingSteps.clear();
        Stream.of("after_b", "after_a")
                .filter(step -> (seed & (step.equals("after_b") ? 1 : 2)) == 0)
                .forEach(waitingSteps::add);
        runId = fixture.getClient()
                .start(fixture.writeJob(STEPS.formatted(
                        waitingSteps.contains("after_b") ? "wait" : "continue",
                        waitingSteps.contains("after_a") ? "wait" : "continue")));
        fixture.planRun(runId);
    }

    private void performRandomOperation(boolean allowsFaults) {
        int choice = random.nextInt(allowsFaults ? 12 : 10);
        if (fixture.getClient().run(runId).hasEnded() && choice < 10) {
            fixture.getClient().retry(runId);
        } else if (choice < 6) {
            runTasks(allowsFaults);
        } else if (choice < 8) {
            new FanInService(fixture.getDatabase(), new DefinitionCache()).advanceRun(runId);
        } else if (choice < 10) {
            fixture.getRuntime().createLifecycleService().endRunIfComplete(runId);
        } else if (choice == 10) {
            chooseTasks("'pending'", 1).forEach(fixture.getClient()::cancelTask);
        } else if (fixture.getClient().run(runId).hasEnded()
                || fixture.getClient().run(runId).error() == null) {
            chooseTasks("'dead', 'cancelled'", 1).forEach(fixture.getClient()::retryTask);
        }
    }

    private List<Long> chooseTasks(String states, int maxCount) {
        List<String> ids = fixture.queryRows(
                "select id from fanout.tasks where run_id = %d and state in (%s) order by id".formatted(runId, states));
        Collections.shuffle(ids, random);
        return ids.stream().limit(maxCount).map(Long::valueOf).toList();
    }

    private void runTasks(boolean allowsFaults) {
        List<Outcome> outcomes =
                fixture.loadPendingTasks(runId, chooseTasks("'pending'", 1 + random.nextInt(4))).stream()
                        .map(task -> createOutcome(task, allowsFaults ? random.nextInt(30) : 29))
                        .toList();
        // Storing twice is what a worker does when the result of its commit is unknown.
        for (int count = outcomes.isEmpty() ? 0 : 1 + random.nextInt(2); count > 0; count--) {
            new OutcomeStore(fixture.getDatabase(), "worker").storeOutcomes(outcomes);
        }
    }

    private Outcome createOutcome(PendingTask task, int choice) {
        Failure failure = Failure.permanent(ErrorCode.HANDLER, "injected");
        if (choice < 9) {
            return choice == 0
                    ? Outcome.aborted(task, failure, 0)
                    : choice < 5
                            ? Outcome.dead(task, failure, 0)
                            : choice < 7 ? Outcome.retry(task, failure, Duration.ZERO, 0) : Outcome.skipped(task, 0);
        }
        List<JsonNode> rows = IntStream.range(0, random.nextInt(4))
                .<JsonNode>mapToObj(index -> TextNode.valueOf(task.id() + "-" + index))
                .toList();
        if (task.step().equals("b")) {
            rows.forEach(row -> expectedFanIns.add(row.asText()));
        }
        StepSequence steps = task.run().steps();
        StepEvaluator evaluator = new StepEvaluator(steps, EvaluationRules.TASK);
        evaluator.addRows(
                steps.findStep(task.step()),
                TaskInputCodec.decode(
                                Json.parseStored(task.input()),
                                steps,
                                task.run().variables())
                        .variables(),
                rows,
                0);
        StepOutput output = new StepOutput();
        evaluator.drainEntries(output::add);
        return Outcome.succeeded(task, output, 0);
    }

    private void checkNewFanIns(int seed) {
        for (String row : fixture.queryRows("""
                select f.id, f.step, below.pending, below.failed, (f.input::jsonb -> 'children') = below.counts
                from fanout.tasks f, lateral (
                  select count(*) filter (where state = 'pending') as pending, count(*) filter (where state in ('dead', 'cancelled')) as failed,
                         jsonb_build_object('total', count(*), 'succeeded', count(*) filter (where state = 'succeeded'),
                           'skipped', count(*) filter (where state = 'skipped'), 'dead', count(*) filter (where state = 'dead'),
                           'cancelled', count(*) filter (where state = 'cancelled')) as counts %s) below
                where f.run_id = %d and f.id > %d and f.step in ('after_a', 'after_b') order by f.id
                """.formatted(TASKS_BELOW, runId, lastCheckedId))) {
            String[] columns = row.split("\\|", 3);
            lastCheckedId = Long.parseLong(columns[0]);
            assertThat(columns[2])
                    .as("pending tasks, failed tasks and correct counts of %s with seed %d", row, seed)
                    .matches(waitingSteps.contains(columns[1]) ? "0\\|0\\|true" : "0\\|\\d+\\|true");
        }
    }
}
