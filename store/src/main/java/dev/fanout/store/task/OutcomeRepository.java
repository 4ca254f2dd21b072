package dev.fanout.store.task;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.Failure;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.jdbc.TransactionSettings;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunLock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Applies outcomes to their tasks. */
public final class OutcomeRepository {
    /**
     * Updates only pending tasks whose generation matches. The ids are sorted, so {@code width_bucket} finds a task's
     * index in the other arrays by binary search; with a join, the planner could choose a slow plan.
     */
    private static final String FENCED_UPDATE =
            TransactionSettings.withGenericPlan("""
                set local lock_timeout = '2s';
                %s;
                update fanout.task t
                set state = o.state, generation = t.generation + (o.state = 'pending')::integer,
                    attempts = t.attempts + o.is_attempt::integer, crash_count = 0, is_reassigned = o.is_reassigned,
                    finished_at = case when o.state <> 'pending' then now() end, worker = o.worker,
                    millis = case when o.is_attempt then o.millis[width_bucket(t.id, o.ids)] else t.millis end,
                    error = case when not o.is_attempt then t.error
                                 when o.has_errors then o.errors[width_bucket(t.id, o.ids)] end,
                    error_code = case when not o.is_attempt then t.error_code
                                      when o.has_errors then o.error_codes[width_bucket(t.id, o.ids)] end,
                    error_fingerprint = case when not o.is_attempt then t.error_fingerprint
                                             when o.has_errors then o.fingerprints[width_bucket(t.id, o.ids)] end
                from (select :state::text::fanout.task_state as state, :isAttempt::boolean as is_attempt,
                             :isReassigned::boolean as is_reassigned, :hasErrors::boolean as has_errors, :worker::text as worker,
                             :ids::bigint[] as ids, :nonces::integer[] as nonces, :generations::integer[] as generations,
                             :millis::integer[] as millis, :errors::text[] as errors, :errorCodes::text[] as error_codes,
                             :fingerprints::integer[] as fingerprints) o
                where t.run_id = :runId and t.id = any(o.ids) and t.state = 'pending'
                      and t.generation = o.generations[width_bucket(t.id, o.ids)] and t.nonce = o.nonces[width_bucket(t.id, o.ids)]
                returning t.id
                """.formatted(RunLock.ACQUIRE_SHARED));

    private OutcomeRepository() {}

    /** Updates the tasks of {@code outcomes}, and returns the outcomes that passed the generation check. */
    public static List<Outcome> applyOutcomes(
            Transaction transaction, long runId, String worker, List<Outcome> outcomes) {
        Map<Outcome.Kind, Map<Long, Outcome>> outcomesByKind = new EnumMap<>(Outcome.Kind.class);
        for (Outcome outcome : outcomes) {
            // If a task has outcomes of several generations, only the highest can pass the generation check.
            outcomesByKind
                    .computeIfAbsent(outcome.kind(), unused -> new TreeMap<>())
                    .merge(
                            outcome.task().id(),
                            outcome,
                            (first, second) ->
                                    first.task().generation() >= second.task().generation() ? first : second);
        }
        List<Outcome> accepted = new ArrayList<>(outcomes.size());
        outcomesByKind.forEach((kind, outcomesById) ->
                accepted.addAll(applyFencedUpdate(transaction, runId, worker, kind, outcomesById)));
        return accepted;
    }

    private static List<Outcome> applyFencedUpdate(
            Transaction transaction, long runId, String worker, Outcome.Kind kind, Map<Long, Outcome> outcomesById) {
        Collection<Outcome> sorted = outcomesById.values();
        boolean hasErrors = sorted.stream().anyMatch(outcome -> outcome.failure() != null);
        return TaskRepository.bindFailures(
                        transaction.createStatement(FENCED_UPDATE),
                        hasErrors
                                ? sorted.stream()
                                        .<@Nullable Failure>map(Outcome::failure)
                                        .toList()
                                : List.of())
                .bind("runId", runId)
                .bind("state", kind.state.getLabel())
                .bind("isAttempt", kind.consumesAttempt())
                .bind("isReassigned", kind == Outcome.Kind.REASSIGNED)
                .bind("hasErrors", hasErrors)
                .bind("worker", worker)
                .bind("ids", SqlSession.toLongArray(outcomesById.keySet()))
                .bind(
                        "nonces",
                        sorted.stream()
                                .mapToInt(outcome -> outcome.task().nonce())
                                .toArray())
                .bind(
                        "generations",
                        sorted.stream()
                                .mapToInt(outcome -> outcome.task().generation())
                                .toArray())
                .bind("millis", sorted.stream().mapToInt(Outcome::millis).toArray())
                .queryList(row -> requireNonNull(outcomesById.get(row.getLong(1))));
    }

    /** Adds outbox entries for the outcomes that leave their task pending. Those due within 50 ms share an entry. */
    public static void enqueueNextGeneration(Transaction transaction, RunContext run, List<Outcome> outcomes) {
        List<Outcome> retries = outcomes.stream()
                .filter(outcome -> outcome.kind().state == TaskState.PENDING)
                .toList();
        if (retries.isEmpty()) {
            return;
        }
        transaction
                .createStatement("""
                insert into fanout.outbox (job, run_id, step, generation, task_ids, due_at, partition, missing_handler, is_urgent)
                select :job, :runId, step, generation + 1, array_agg(id),
                  case when handler is null then clock_timestamp() + max(millis) * interval '1ms' else 'infinity' end,
                  partition, handler, is_urgent
                from unnest(:steps::text[], :generations::integer[], :ids::bigint[], :delays::bigint[], :partitions::integer[], :handlers::text[],
                            :urgencies::boolean[])
                  as retry (step, generation, id, millis, partition, handler, is_urgent)
                group by step, generation, millis / 50, partition, handler, is_urgent
                """)
                .bind("job", run.job().name())
                .bind("runId", run.id())
                .bind(
                        "steps",
                        retries.stream().map(retry -> retry.task().step()).toList())
                .bind(
                        "generations",
                        retries.stream()
                                .mapToInt(retry -> retry.task().generation())
                                .toArray())
                .bind(
                        "ids",
                        retries.stream().mapToLong(retry -> retry.task().id()).toArray())
                .bind(
                        "delays",
                        retries.stream()
                                .mapToLong(retry -> retry.dueIn().toMillis())
                                .toArray())
                .bind(
                        "handlers",
                        retries.stream().map(Outcome::findMissingHandler).toArray(String[]::new))
                .bind(
                        "urgencies",
                        retries.stream()
                                .map(retry -> run.isHighPriority() || retry.kind() == Outcome.Kind.RETRY)
                                .toArray(Boolean[]::new))
                .bind("partitions", retries.stream().map(Outcome::partition).toArray(Integer[]::new))
                .execute();
    }
}
