package dev.fanout.worker.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.TestTasks;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class UrgentTasksTest {
    /** Each task arrives from Kafka, and some also from the store, before or after their message. */
    @Property(seed = "7", tries = 200)
    void eachTaskStartsOnceAndBlocksCommitUntilStored(@ForAll long seed) {
        Random random = new Random(seed);
        ReadyQueue readyQueue = new ReadyQueue();
        TaskBuffer buffer = new TaskBuffer(TestTasks.LIMITS, readyQueue);
        int taskCount = 30;
        for (int offset = 0; offset < taskCount; offset++) {
            for (InFlightTask task : List.of(
                    InFlightTask.createUrgent(0, TestTasks.createMessage(random.nextInt(taskCount), 1)),
                    new InFlightTask(0, offset, TestTasks.createMessage(offset, 1)))) {
                if (buffer.addPolledTask(task)) {
                    buffer.completeLoading(
                            task, TestTasks.createPendingTask(task.getMessage().task(), 0), 0);
                }
            }
        }

        TreeSet<Long> unstoredIds =
                LongStream.range(0, taskCount).boxed().collect(Collectors.toCollection(TreeSet::new));
        for (int startCount = 1; !readyQueue.isEmpty(); startCount++) {
            boolean hasBothKinds = readyQueue.getUrgentCount() > 0 && readyQueue.getReadyCount(0) > 0;
            InFlightTask task = buffer.startNextTask(0);
            assertThat(!hasBothKinds || task.isUrgent() == (startCount % 10 != 0))
                    .isTrue();
            assertThat(buffer.getCommittableOffset(0, taskCount)).isEqualTo(unstoredIds.first());
            task.markFinished(Outcome.skipped(task.getTask(), 0));
            buffer.releaseStoredTask(task);
            assertThat(unstoredIds.remove(task.getTask().id())).isTrue();
        }
        assertThat(unstoredIds).isEmpty();
    }
}
