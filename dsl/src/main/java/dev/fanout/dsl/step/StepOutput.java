package dev.fanout.dsl.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.column.Cell;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.LimitException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.model.Step;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Step output that is not yet stored in the database. Written by a single thread. */
public final class StepOutput {
    /** Estimated size of an entry excluding its text, used to bound queues in bytes. */
    private static final int ENTRY_OVERHEAD_BYTES = 64;

    private static final int BATCH_BYTES = 1 << 19;
    private static final int MAX_TASK_MIB = 512;

    public sealed interface Entry {
        Step step();
    }

    /**
     * A row for the step's table; its cells are in the order of the step's columns. With {@code columns: auto}, the
     * whole row follows the key.
     */
    public record SavedRow(
            Step step,
            List<String> key,
            List<@Nullable Cell> cells,
            @Nullable Rerun rerun) implements Entry {}

    /** A new task. An urgent one starts ahead of the backlog. */
    public record ChildTask(Step step, String input, String fanInGroups, boolean isUrgent) implements Entry {}

    /** A task of {@code step} that is created when the tasks of the row {@code groupId} have ended. */
    public record FanIn(Step step, String groupId, String input) implements Entry {}

    /** A step that must run inside the transaction; {@code unique} is its deduplication key. */
    public record DeferredStep(
            Step step, Variables input, @Nullable String unique, long bytes) implements Entry {}

    /** A task for a row on which an inline step failed during planning. */
    public record DeadTask(Step step, String input, String fanInGroups, Failure failure) implements Entry {}

    /** A final row of a step. It is emitted only if the evaluation is limited to a single step. */
    public record ResultRow(Step step, JsonNode row) implements Entry {}

    /** A page value that must be unique within its pagination sequence, {@code series}. */
    public record NewPage(Step step, long series, String value) implements Entry {}

    /** A step whose source had no row for one input. It is emitted only in a job that removes missing rows. */
    public record EmptySource(Step step) implements Entry {}

    private final List<Entry> entries = new ArrayList<>(2);
    private long bytes;

    public void add(Entry entry) {
        entries.add(entry);
        bytes += ENTRY_OVERHEAD_BYTES;
        if (entry instanceof ChildTask child) {
            bytes += child.input().length();
        } else if (entry instanceof FanIn fanIn) {
            bytes += fanIn.input().length();
        } else if (entry instanceof DeferredStep deferred) {
            bytes += deferred.bytes();
        } else if (entry instanceof DeadTask deadTask) {
            bytes += deadTask.input().length();
        } else if (entry instanceof SavedRow savedRow) {
            for (Cell cell : savedRow.cells()) {
                bytes += cell == null ? 0 : ENTRY_OVERHEAD_BYTES + cell.text().length();
            }
        }
    }

    /** Adds an entry to a single task's output, which must fit in memory. Throws above {@link #MAX_TASK_MIB}. */
    public void addWithinLimit(Entry entry) {
        add(entry);
        if (bytes > (long) MAX_TASK_MIB << 20) {
            throw new LimitException(
                    "what one task produces",
                    MAX_TASK_MIB,
                    "MiB; each child keeps the earlier rows that it names, so make those small with rows:");
        }
    }

    public List<Entry> getEntries() {
        return entries;
    }

    public long getEstimatedBytes() {
        return bytes;
    }

    /** Returns true if the entries are enough for one round of statements. */
    public boolean isBatchFull() {
        return bytes >= BATCH_BYTES;
    }

    /** Removes all entries, and returns them grouped by step, in step order. */
    public Collection<List<Entry>> drainByStep() {
        Map<Integer, List<Entry>> entriesByStepIndex = new TreeMap<>();
        for (Entry entry : entries) {
            entriesByStepIndex
                    .computeIfAbsent(entry.step().index(), unused -> new ArrayList<>())
                    .add(entry);
        }
        entries.clear();
        bytes = 0;
        return entriesByStepIndex.values();
    }

    public static <E extends Entry> List<E> filterByType(Class<E> type, List<Entry> entries) {
        return entries.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
