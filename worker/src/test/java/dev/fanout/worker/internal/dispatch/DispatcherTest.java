package dev.fanout.worker.internal.dispatch;

import static dev.fanout.worker.internal.TestTasks.LIMITS;
import static dev.fanout.worker.internal.TestTasks.enqueueTasks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.SettableClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class DispatcherTest {
    private static List<JobQueue> assignThreads(Dispatcher dispatcher, int threadCount) {
        return Stream.generate(() ->
                        dispatcher.takeNextAssignment(null, null).orElseThrow().jobQueue())
                .limit(threadCount)
                .toList();
    }

    @Test
    void idleThreadIsAssignedToJobWithFewestRunningTasks() {
        Dispatcher dispatcher = new Dispatcher(LIMITS, new SettableClock());
        JobQueue large = dispatcher.createJobQueue();
        JobQueue small = dispatcher.createJobQueue();
        enqueueTasks(large, 0, 0, 5);
        assertThat(assignThreads(dispatcher, 2)).containsOnly(large);

        enqueueTasks(small, 0, 0, 5);

        assertThat(assignThreads(dispatcher, 4)).containsExactly(small, small, large, small);
    }

    @Property(seed = "20", tries = 200)
    void dispatcherSelectsReadyJobWithFewestRunningTasksInAnyOrder(@ForAll Random random) {
        Dispatcher dispatcher = new Dispatcher(LIMITS, new SettableClock());
        List<JobQueue> jobQueues =
                Stream.generate(dispatcher::createJobQueue).limit(3).toList();
        List<Dispatcher.Assignment> running = new ArrayList<>();
        for (int operation = 0; operation < 100; operation++) {
            enqueueTasks(jobQueues.get(random.nextInt(1 + random.nextInt(3))), 0, operation, 1);
            if (running.size() == LIMITS.threads()) {
                Dispatcher.Assignment done = running.remove(random.nextInt(running.size()));
                done.jobQueue()
                        .finishTask(
                                done.inFlightTask(),
                                Outcome.skipped(done.inFlightTask().getTask(), 100));
                done.jobQueue().releaseStoredTasks(done.jobQueue().takeFinishedTasks(Duration.ZERO), 0);
            }
            if (random.nextInt(3) > 0) {
                int minRunningCount = jobQueues.stream()
                        .filter(jobQueue -> jobQueue.getNanosUntilStart(0) == 0)
                        .mapToInt(JobQueue::getRunningCount)
                        .min()
                        .orElseThrow();
                running.add(dispatcher.takeNextAssignment(null, null).orElseThrow());
                assertThat(running.get(running.size() - 1).jobQueue().getRunningCount())
                        .isEqualTo(minRunningCount + 1);
            }
        }
    }
}
