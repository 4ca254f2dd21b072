package dev.fanout.worker.internal.outcome;

import static dev.fanout.worker.internal.TestTasks.LIMITS;
import static dev.fanout.worker.internal.TestTasks.createPartition;
import static dev.fanout.worker.internal.TestTasks.enqueueTasks;
import static dev.fanout.worker.internal.TestTasks.startTask;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.SettableClock;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OutcomeWriterTest {
    private final SettableClock clock = new SettableClock();
    private final Dispatcher dispatcher = new Dispatcher(LIMITS, clock);
    private final JobQueue queue = dispatcher.createJobQueue();
    private final List<List<Outcome>> storedBatches = new ArrayList<>();
    private Consumer<List<Outcome>> beforeStore = outcomes -> {};
    private final OutcomeWriter writer = new OutcomeWriter(
            "job",
            queue,
            outcomes -> {
                beforeStore.accept(outcomes);
                storedBatches.add(outcomes);
            },
            new WorkerCounters(),
            clock);

    /** Finishes the tasks 0, 3, 6 and 9. */
    @BeforeEach
    void finishTasks() {
        enqueueTasks(queue, 0, 0, 4);
        Stream.generate(() -> startTask(dispatcher))
                .limit(4)
                .forEach(task -> queue.finishTask(task, Outcome.succeeded(task.getTask(), new StepOutput(), 1)));
    }

    private List<String> listStoredOutcomes() {
        return storedBatches.stream()
                .flatMap(List::stream)
                .map(outcome -> outcome.task().id() + " " + outcome.kind())
                .toList();
    }

    @Test
    void finishedTasksAreStoredInOneBatchAndReleased() {
        writer.runOnce(Duration.ZERO);

        assertThat(storedBatches)
                .singleElement()
                .asInstanceOf(InstanceOfAssertFactories.LIST)
                .hasSize(4);
        assertThat(dispatcher.getBufferedCount()).isZero();
    }

    @Test
    void rejectedOutputFailsOnlyItsTask() {
        beforeStore = outcomes -> {
            if (outcomes.stream().anyMatch(outcome -> outcome.task().id() == 6 && outcome.output() != null)) {
                throw new DatabaseException(new SQLException("invalid value", "22P02"));
            }
        };

        writer.runOnce(Duration.ZERO);

        assertThat(listStoredOutcomes()).containsExactly("0 SUCCEEDED", "3 SUCCEEDED", "6 DEAD", "9 SUCCEEDED");
    }

    @Test
    void outageAndDeadlockConsumeNoAttempt() {
        Iterator<RuntimeException> failures = List.of(
                        new UnreachableException("down", null),
                        new DatabaseException(new SQLException("deadlock", "40P01")))
                .iterator();
        beforeStore = outcomes -> {
            if (failures.hasNext()) {
                throw failures.next();
            }
        };

        writer.runOnce(Duration.ZERO);

        assertThat(listStoredOutcomes()).containsExactly("0 SUCCEEDED", "3 SUCCEEDED", "6 SUCCEEDED", "9 SUCCEEDED");
    }

    @Test
    void unstoredTasksStillBlockCommitAfterClose() {
        beforeStore = outcomes -> {
            clock.advanceTime(Duration.ofSeconds(40));
            if (writer.hasBeenFailingFor(Duration.ofMinutes(1))) {
                writer.close();
            }
            throw new UnreachableException("down", null);
        };

        writer.runOnce(Duration.ZERO);

        assertThat(queue.getConsumerControl().getCommittableOffset(createPartition(0), 4))
                .isZero();
    }
}
