package dev.fanout.producer.internal.lag;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.report.BacklogQueries;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvSource;

class JobHealthEvaluatorTest {
    private static final Duration FAILING_TIME = Duration.ofSeconds(31);

    private static List<WorkerRepository.JobReport> createReports(String workerState) {
        WorkerJobState state = switch (workerState) {
            case "working" -> WorkerJobState.unblocked("job", true);
            case "blocked" -> WorkerJobState.blocked("job", StallCause.HOST, "waits", Duration.ZERO);
            case "failing" -> WorkerJobState.blocked("job", StallCause.STORE, "fails", FAILING_TIME);
            case "unsubscribed" -> null;
            default -> WorkerJobState.unblocked("job", false);
        };
        return Set.of("none", "silent").contains(workerState)
                ? List.of()
                : List.of(new WorkerRepository.JobReport("w", List.of(), state));
    }

    /** Times are in seconds. "quiet" is the time since the last outcome or other change. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', useHeadersInDisplayName = true, textBlock = """
                flags          | runs | worker       | pending | not due | before | oldest | unsent | quiet | health         | cause
                paused         | 1    | none         | 5       | 0       | 5      | 999    | 0      | 999   | PAUSED         |
                -              | 0    | none         | 0       | 0       | 0      | 0      | 0      | 0     | IDLE           |
                relay          | 1    | none         | 5       | 0       | 5      | 1      | 0      | 1     | NO_WORKERS     | WORKERS
                -              | 1    | none         | 0       | 0       | 0      | 0      | 0      | 1     | NO_WORKERS     | WORKERS
                relay          | 1    | unsubscribed | 5       | 0       | 5      | 1      | 0      | 1     | NO_WORKERS     | HANDLER
                relay          | 1    | idle         | 5       | 0       | 9      | 999    | 0      | 1     | DRAINING       |
                relay          | 1    | working      | 5       | 0       | 5      | 999    | 0      | 999   | DRAINING       |
                relay          | 1    | idle         | 5       | 5       | 5      | 0      | 0      | 999   | DRAINING       |
                relay          | 1    | idle         | 9       | 9       | 5      | 0      | 0      | 1     | DRAINING       |
                relay          | 1    | working      | 9       | 0       | 5      | 30     | 0      | 1     | FALLING_BEHIND |
                relay          | 1    | idle         | 5       | 0       | 5      | 31     | 0      | 31    | STALLED        | KAFKA
                relay          | 1    | blocked      | 5       | 0       | 5      | 31     | 0      | 31    | STALLED        | HOST
                relay          | 1    | blocked      | 5       | 0       | 5      | 31     | 0      | 1     | DRAINING       |
                relay          | 1    | failing      | 5       | 0       | 5      | 31     | 0      | 1     | STALLED        | STORE
                relay          | 1    | silent       | 5       | 0       | 5      | 31     | 0      | 1     | STALLED        | WORKERS
                relay handler  | 1    | working      | 5       | 1       | 5      | 1      | 0      | 1     | STALLED        | HANDLER
                -              | 1    | idle         | 5       | 0       | 5      | 20     | 20     | 20    | STALLED        | SCHEDULER
                relay          | 1    | idle         | 5       | 0       | 5      | 31     | 31     | 31    | STALLED        | SCHEDULER
                -              | 1    | idle         | 0       | 0       | 0      | 0      | 0      | 20    | STALLED        | SCHEDULER
                planning       | 1    | idle         | 0       | 0       | 0      | 0      | 0      | 20    | DRAINING       |
                """)
    void evaluatesHealthFromIndicators(ArgumentsAccessor row) {
        String flags = row.getString(0);
        String workerState = row.getString(2);
        Duration quietTime = Duration.ofSeconds(row.getLong(8));
        JobLag.Metrics backlog = JobLag.Metrics.of(0, row.getLong(3), row.getLong(4), 0, row.getLong(6));
        BacklogQueries.JobActivity activity = new BacklogQueries.JobActivity(
                flags.contains("paused"),
                row.getLong(1),
                quietTime,
                quietTime.toSeconds() < 30,
                Duration.ZERO,
                flags.contains("planning"),
                flags.contains("relay"),
                flags.contains("handler") ? List.of("removed") : List.of());
        List<JobLag.WorkerLag> members = Set.of("none", "unsubscribed").contains(workerState)
                ? List.of()
                : List.of(new JobLag.WorkerLag("w", List.of(0), backlog));

        JobHealthEvaluator.Evaluation evaluation = JobHealthEvaluator.evaluate(new HealthIndicators(
                activity,
                backlog,
                Duration.ofSeconds(row.getLong(7)),
                Duration.ZERO,
                members,
                1,
                createReports(workerState),
                List.of("required"),
                Optional.of(row.getLong(5)),
                Optional.empty(),
                List.of(),
                Optional.empty()));

        assertThat(evaluation.health()).isEqualTo(row.get(9, JobHealth.class));
        assertThat(evaluation.cause()).isEqualTo(row.get(10, StallCause.class));
    }
}
