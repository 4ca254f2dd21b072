package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.BadInputException;
import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.InvariantChecker;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.outbox.OutboxRepository;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.TaskState;
import dev.fanout.worker.internal.outcome.OutcomeStore;
import dev.fanout.worker.internal.retry.RetryPolicy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the store's state transitions under random thread interleavings. */
class StoreConcurrencyIT {
    private static final String JOB = """
            attempts: 3
            steps:
              - {each: n, range: {from: 1, to: 8}}
              - {each: parent, java: x}
              - {each: child, java: x}
            """;

    /** Selects all invariant violations in one statement, and therefore from one snapshot. */
    private static final String INVARIANT_VIOLATIONS_QUERY =
            "select 'counts of run ' || id from (" + InvariantChecker.INCONSISTENT_RUNS_QUERY + ") broken " + """
            union all
            select 'no outbox entry for task ' || id from fanout.task t where state = 'pending' and not exists (
              select from fanout.outbox o where o.run_id = t.run_id and t.id = any(task_ids) and o.generation = t.generation)
            union all
            select 'children of run ' || run_id from fanout.task group by run_id
            having count(*) filter (where step = 'child') <> 2 * count(*) filter (where step = 'parent' and state = 'succeeded')
            union all
            select 'state of run ' || id from fanout.runs where state = 'succeeded' and succeeded + skipped <> total
            """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    /** Every task generation loaded so far; most are stale. */
    private final List<PendingTask> loadedTasks = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void noInterleavingCorruptsCountsLosesMessageOrDuplicatesChild(long seed) {
        Path file = fixture.writeJob(JOB);
        AtomicLong run = new AtomicLong(fixture.getClient().start(file));
        List<CompletableFuture<Void>> threads = IntStream.range(0, 4)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> applyRandomOperations(new Random(seed * 100 + thread), file, run),
                        body -> Threads.start("actor", body)))
                .toList();

        do {
            assertThat(fixture.queryRows(INVARIANT_VIOLATIONS_QUERY)).isEmpty();
        } while (!threads.stream().allMatch(CompletableFuture::isDone));
        threads.forEach(CompletableFuture::join);

        assertThat(fixture.queryRows(INVARIANT_VIOLATIONS_QUERY)).isEmpty();
        assertThat(fixture.queryRows("select distinct state from fanout.tasks")).contains("succeeded", "cancelled");
    }

    private void applyRandomOperations(Random random, Path file, AtomicLong latestRunId) {
        RunLifecycleService lifecycleService = fixture.getRuntime().createLifecycleService();
        OutcomeStore outcomeStore = new OutcomeStore(fixture.getDatabase(), "worker");
        for (int iteration = 0; iteration < 500; iteration++) {
            long run = latestRunId.get();
            try {
                switch (random.nextInt(40)) {
                    case 0 -> lifecycleService.cancelRun(run);
                    case 1 -> lifecycleService.dismissDeadTasks(run);
                    case 2, 3 -> lifecycleService.retryRun(run, JobFileParser.load(file));
                    case 4, 5, 6, 7 -> lifecycleService.endRunIfComplete(run);
                    case 8, 9 ->
                        latestRunId.set(
                                fixture.getClient().run(run).hasEnded()
                                        ? fixture.getClient().start(file)
                                        : run);
                    case 10, 11, 12, 13 -> fixture.planRun(run);
                    case 14, 15, 16 -> fixture.getDatabase().executeInTransaction(this::publishDueEntries);
                    case 17, 18 -> fixture.getDatabase().execute(this::reconcileEntries);
                    case 19, 20, 21, 22, 23 ->
                        loadedTasks.addAll(fixture.loadPendingTasks(
                                run,
                                fixture.getReportService().listTasks(run, TaskState.PENDING, 0, 100).stream()
                                        .map(TaskQueries.TaskSummary::id)
                                        .toList()));
                    default -> storeRandomOutcomes(outcomeStore, random);
                }
            } catch (BadInputException e) {
                assertThat(e.getMessage())
                        .containsPattern("has ended already|still running|only a failed run|no dead or aborted");
            } catch (DatabaseException e) {
                assertThat(e.isContention()).as(e.getReason()).isTrue();
            } catch (UnreachableException e) {
                assertThat(e.getMessage())
                        .as("cancel terminates the planner's connection")
                        .containsPattern("terminating connection|closed|reset|Broken pipe");
            }
        }
    }

    private void publishDueEntries(Transaction transaction) {
        List<OutboxRepository.Entry> entries =
                OutboxRepository.lockDueEntries(transaction, fixture.jobName, 1, 20).stream()
                        .map(entry ->
                                entry.taskIds().size() > 4 ? OutboxRepository.splitEntry(transaction, entry, 4) : entry)
                        .toList();
        OutboxRepository.markPublished(
                transaction, fixture.jobName, entries, "topic", Collections.nCopies(entries.size(), new long[] {1}));
    }

    private void reconcileEntries(SqlSession sql) {
        OutboxRepository.reconcileEntries(
                sql,
                OutboxRepository.listPublishedEntries(sql, fixture.jobName, 0, 5).stream()
                        .map(OutboxRepository.PublishedEntry::id)
                        .toList());
    }

    private void storeRandomOutcomes(OutcomeStore outcomeStore, Random random) {
        int size = loadedTasks.size();
        if (size == 0) {
            return;
        }
        random.ints(4, Math.max(0, size - 30), size)
                .mapToObj(loadedTasks::get)
                .collect(Collectors.groupingBy(task -> task.run().id()))
                .values()
                .forEach(tasks -> outcomeStore.storeOutcomes(tasks.stream()
                        .map(task -> createRandomOutcome(task, random))
                        .toList()));
    }

    private static Outcome createRandomOutcome(PendingTask task, Random random) {
        StepOutput output = new StepOutput();
        for (int child = 0; task.step().equals("parent") && child < 2; child++) {
            output.add(new StepOutput.ChildTask(
                    task.run().steps().findStep("child"), "{\"n\":1,\"parent\":1}", "", false));
        }
        Failure failure = Failure.retryable(ErrorCode.HANDLER, "failed");
        return switch (random.nextInt(30)) {
            case 0 -> Outcome.aborted(task, failure, 0);
            case 1, 2 -> Outcome.dead(task, failure, 0);
            case 3, 4 -> Outcome.skipped(task, 0);
            case 5, 6, 7, 8 -> Outcome.reassigned(task, 0);
            case 9, 10, 11, 12, 13, 14 -> RetryPolicy.decideWithExactDelay(task, failure, Duration.ZERO, 0);
            default -> Outcome.succeeded(task, output, 0);
        };
    }
}
