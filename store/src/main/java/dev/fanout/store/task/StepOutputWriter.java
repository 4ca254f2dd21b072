package dev.fanout.store.task;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.dsl.step.StepSink;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Stores step output in batches, inside one transaction. */
public final class StepOutputWriter implements StepSink {

    private final Transaction transaction;
    private final RunContext run;
    private final Consumer<List<StepOutput.SavedRow>> rowWriter;
    private final RunCounters counters;
    private final StepOutput batch = new StepOutput();

    /** {@code rowWriter} upserts one or more rows of one step. */
    public StepOutputWriter(
            Transaction transaction,
            RunContext run,
            Consumer<List<StepOutput.SavedRow>> rowWriter,
            RunCounters counters) {
        this.transaction = transaction;
        this.run = run;
        this.rowWriter = rowWriter;
        this.counters = counters;
    }

    @Override
    public void addEntry(StepOutput.Entry entry) {
        batch.add(entry);
        if (batch.isBatchFull()) {
            flush();
        }
    }

    /** Writes in step order, so that a parent row is stored before its child rows. */
    @Override
    public void flush() {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("storing the output of run " + run.id() + " was interrupted");
        }
        for (List<StepOutput.Entry> entries : batch.drainByStep()) {
            writeEntries(StepOutput.NewPage.class, entries, this::requireNewPages);
            writeEntries(StepOutput.SavedRow.class, entries, rowWriter);
            writeEntries(
                    StepOutput.FanIn.class, entries, fanIns -> FanInRepository.insertFanIns(transaction, run, fanIns));
            writeEntries(StepOutput.ChildTask.class, entries, this::insertPendingTasks);
            writeEntries(StepOutput.DeadTask.class, entries, this::insertDeadTasks);
            writeEntries(
                    StepOutput.EmptySource.class,
                    entries,
                    sources -> counters.getStepCounters(sources.get(0).step().name()).hasEmptySource = true);
        }
    }

    @Override
    public Set<String> recordAndFilterNewValues(Step step, List<String> values) {
        return TaskRepository.insertDedupKeys(transaction, run.id(), step.name(), values);
    }

    private static <E extends StepOutput.Entry> void writeEntries(
            Class<E> type, List<StepOutput.Entry> entries, Consumer<List<E>> writer) {
        List<E> entriesOfType = StepOutput.filterByType(type, entries);
        if (!entriesOfType.isEmpty()) {
            writer.accept(entriesOfType);
        }
    }

    private void insertPendingTasks(List<StepOutput.ChildTask> tasks) {
        Step step = tasks.get(0).step();
        counters.getStepCounters(step.name()).total += tasks.size();
        FanInChanges.recordNewTasks(
                transaction, run, tasks.stream().map(StepOutput.ChildTask::fanInGroups), TaskState.PENDING);
        if (step.limits().perKey() != null) {
            List<Long> ids = TaskRepository.insertUnsubmittedTasks(
                    transaction,
                    run.id(),
                    step.name(),
                    tasks.stream().map(StepOutput.ChildTask::input).toList());
            TaskSubmitter.submitTasks(transaction, run, ids, false, counters);
            return;
        }
        tasks.stream()
                .collect(Collectors.groupingBy(
                        StepOutput.ChildTask::isUrgent,
                        Collectors.mapping(StepOutput.ChildTask::input, Collectors.toList())))
                .forEach((isUrgent, inputs) -> TaskRepository.insertPendingTasks(
                        transaction, run, step.name(), inputs, isUrgent || run.isHighPriority()));
    }

    private void insertDeadTasks(List<StepOutput.DeadTask> tasks) {
        String step = tasks.get(0).step().name();
        TaskRepository.insertDeadTasks(transaction, run.id(), step, tasks);
        FanInChanges.recordNewTasks(
                transaction, run, tasks.stream().map(StepOutput.DeadTask::fanInGroups), TaskState.DEAD);
        RunCounters.StepCounters delta = counters.getStepCounters(step);
        delta.total += tasks.size();
        delta.dead += tasks.size();
        delta.latestFailure = tasks.get(0).failure();
    }

    private void requireNewPages(List<StepOutput.NewPage> pages) {
        String step = pages.get(0).step().name();
        Function<StepOutput.NewPage, String> toKey = page -> page.series() + " " + page.value();
        Set<String> newKeys = TaskRepository.insertDedupKeys(
                transaction, run.id(), step + " page", pages.stream().map(toKey).toList());
        for (StepOutput.NewPage page : pages) {
            if (!newKeys.remove(toKey.apply(page))) {
                throw StepException.permanent(
                        ErrorCode.PAGINATION,
                        "step %s: page.next returned %s twice, so the series would never end. If the server repeats a scroll token, add a counter, as in next: '{token: .scroll_id, number: ($page.number + 1)}', and send ${page.token}"
                                .formatted(step, Strings.abbreviate(page.value(), 200)));
            }
        }
    }
}
