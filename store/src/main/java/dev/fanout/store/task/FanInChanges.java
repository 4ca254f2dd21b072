package dev.fanout.store.task;

import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a transaction changes in the counts of a run's fan-ins. Every transaction that adds, ends or resets tasks
 * records that here. The methods do nothing for a run without fan-in.
 */
public final class FanInChanges {
    /** The groups of a row with the column {@code input}. */
    static final String GROUPS = "input::json ->> '" + TaskInputCodec.FAN_IN_GROUPS + "'";

    private static final class Counts {
        long total;
        long succeeded;
        long skipped;
        long dead;
        long cancelled;
    }

    private record StateCount(String groups, TaskState state, long count) {}

    private final Map<String, Counts> countsByGroup = new HashMap<>();

    private FanInChanges() {}

    /** A fan-in cannot be ready before its first change, so a new group gets an empty one. */
    static void recordNewGroups(Transaction transaction, RunContext run, List<StepOutput.FanIn> fanIns) {
        FanInChanges changes = new FanInChanges();
        fanIns.forEach(fanIn -> changes.countsByGroup.put(fanIn.groupId(), new Counts()));
        changes.insertChange(transaction, run);
    }

    /** {@code taskGroups} has the groups of each new task. */
    static void recordNewTasks(Transaction transaction, RunContext run, Stream<String> taskGroups, TaskState state) {
        if (run.hasFanIn()) {
            FanInChanges changes = new FanInChanges();
            taskGroups
                    .collect(Collectors.groupingBy(groups -> groups, Collectors.counting()))
                    .forEach((groups, count) -> changes.addCounts(groups, count, state, count));
            changes.insertChange(transaction, run);
        }
    }

    /** Call it after {@code outcomes} have been applied to their tasks. */
    public static void recordOutcomes(Transaction transaction, RunContext run, List<Outcome> outcomes) {
        if (!run.hasFanIn()) {
            return;
        }
        FanInChanges changes = new FanInChanges();
        List<Long> idsWithoutInput = new ArrayList<>();
        for (Outcome outcome : outcomes) {
            String input = outcome.task().input();
            if (input == null) {
                idsWithoutInput.add(outcome.task().id());
            } else if (outcome.kind().state != TaskState.PENDING) {
                changes.addCounts(
                        Json.parseStored(input)
                                .path(TaskInputCodec.FAN_IN_GROUPS)
                                .asText(),
                        0,
                        outcome.kind().state,
                        1);
            }
        }
        changes.insertChange(transaction, run);
        recordEndedTasks(transaction, run, idsWithoutInput);
    }

    /** Call it after the tasks {@code ids} have left the state pending. It ignores those that have not. */
    public static void recordEndedTasks(Transaction transaction, RunContext run, List<Long> ids) {
        recordStates(transaction, run, ids, 1);
    }

    /** Call it before the tasks {@code ids} become pending again. */
    public static void recordResetTasks(Transaction transaction, RunContext run, List<Long> ids) {
        recordStates(transaction, run, ids, -1);
    }

    /**
     * Counts the dead and cancelled tasks of a run. Call it with a {@code sign} of -1 before changing the states of
     * the whole run, and with 1 afterwards. The caller holds the exclusive run lock.
     */
    public static void recordAllStates(Transaction transaction, RunContext run, int sign) {
        if (run.hasFanIn()) {
            IdRange.streamTaskRanges(transaction, run.id())
                    .forEach(range -> recordQueriedStates(
                            transaction,
                            run,
                            range.bindTo(createStateQuery(
                                    transaction, IdRange.CONDITION + " and state in ('dead', 'cancelled')")),
                            sign));
        }
    }

    private static void recordStates(Transaction transaction, RunContext run, List<Long> ids, int sign) {
        if (run.hasFanIn() && !ids.isEmpty()) {
            recordQueriedStates(
                    transaction,
                    run,
                    createStateQuery(transaction, "run_id = :runId and id = any(:ids)")
                            .bind("runId", run.id())
                            .bind("ids", SqlSession.toLongArray(ids)),
                    sign);
        }
    }

    private static SqlStatement createStateQuery(Transaction transaction, String condition) {
        return transaction.createStatement(
                "select coalesce(%s, ''), state, count(*) from fanout.task where %s group by 1, 2"
                        .formatted(GROUPS, condition));
    }

    private static void recordQueriedStates(Transaction transaction, RunContext run, SqlStatement query, int sign) {
        FanInChanges changes = new FanInChanges();
        query.queryList(row -> new StateCount(row.getString(1), TaskState.parse(row.getString(2)), row.getLong(3)))
                .forEach(row -> changes.addCounts(row.groups(), 0, row.state(), sign * row.count()));
        changes.insertChange(transaction, run);
    }

    private void addCounts(String groups, long newTaskCount, TaskState state, long stateCount) {
        for (String group : groups.isEmpty() ? new String[0] : groups.split(",", -1)) {
            Counts counts = countsByGroup.computeIfAbsent(group, unused -> new Counts());
            counts.total += newTaskCount;
            switch (state) {
                case SUCCEEDED -> counts.succeeded += stateCount;
                case SKIPPED -> counts.skipped += stateCount;
                case DEAD, DISMISSED -> counts.dead += stateCount;
                case CANCELLED -> counts.cancelled += stateCount;
                case PENDING -> {}
            }
        }
    }

    private void insertChange(Transaction transaction, RunContext run) {
        if (!countsByGroup.isEmpty()) {
            transaction
                    .createStatement("""
                insert into fanout.fan_in_change (run_id, group_ids, totals, succeeded, skipped, dead, cancelled)
                values (:runId, :groupIds::text[]::uuid[], :totals, :succeeded, :skipped, :dead, :cancelled)
                """)
                    .bind("runId", run.id())
                    .bind("groupIds", countsByGroup.keySet())
                    .bind("totals", listCounts(counts -> counts.total))
                    .bind("succeeded", listCounts(counts -> counts.succeeded))
                    .bind("skipped", listCounts(counts -> counts.skipped))
                    .bind("dead", listCounts(counts -> counts.dead))
                    .bind("cancelled", listCounts(counts -> counts.cancelled))
                    .execute();
        }
    }

    /** Returns an empty array in place of zeros, which most columns are. */
    private long[] listCounts(ToLongFunction<Counts> column) {
        long[] counts = countsByGroup.values().stream().mapToLong(column).toArray();
        return Arrays.stream(counts).allMatch(count -> count == 0) ? new long[0] : counts;
    }
}
