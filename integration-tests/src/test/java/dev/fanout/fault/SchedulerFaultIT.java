package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.cli.Main;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.producer.internal.lag.JobLag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests schedulers that are killed in the middle of a transaction or have clock skew. */
@Tag("slow")
class SchedulerFaultIT {
    private static final String EVERY_TWO_SECONDS =
            "schedule: \"*/2 * * * * *\"\noverlap: allow\nsteps: [{each: n, list: [1]}]";

    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    /**
     * Installs a trigger that blocks every session that fires {@code triggerEvent}, until the returned connection releases its
     * advisory lock.
     */
    private Connection installBlockingTrigger(String triggerEvent) throws SQLException {
        fixture.queryRows("""
                create function trap() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock_shared(7); return new; end';
                create trigger trap %s execute function trap()
                """.formatted(triggerEvent));
        Connection lockConnection = fixture.openConnection();
        lockConnection.createStatement().execute("select pg_advisory_lock(7)");
        return lockConnection;
    }

    private void awaitBlockedSession() {
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.countRows(
                        "pg_stat_activity where datname = current_database() and wait_event = 'advisory'"))
                .isPositive());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "before insert on fanout.run_counter for each row when (new.total > 0)",
                "before update on fanout.outbox for each row",
                "before update on fanout.run for each row when (new.state = 'succeeded')"
            })
    void schedulerKilledMidTransactionLosesAndDuplicatesNoTask(String triggerEvent) throws SQLException {
        fixture.queryRows("create table hook (run bigint)");
        Connection lockConnection = installBlockingTrigger(triggerEvent);
        ChildProcess standby = scenario.addScheduler(Map.of());
        scenario.defineItemJob(120, 500, "on_success: [{each: once, sql: \"insert into hook values (${run.id})\"}]")
                .startProcesses(1);
        standby.awaitLog("Loaded job").awaitLog("scheduler is up").suspend();
        scenario.startRun();
        awaitBlockedSession();

        scenario.schedulers.get(1).kill();
        // The relay sends its commit with its last statement, so the server would complete that transaction.
        fixture.queryRows("select pg_terminate_backend(pid, 10000) from pg_stat_activity"
                + " where datname = current_database() and wait_event = 'advisory'");
        lockConnection.close();
        standby.resume();
        scenario.getInvariantChecker().awaitRunsFinished();

        assertThat(fixture.queryRows("select run from hook"))
                .containsExactly(String.valueOf(scenario.getRun().id()));
        assertThat(fixture.measureLag().partitions().stream()
                        .mapToLong(JobLag.PartitionLag::end)
                        .sum())
                .as("task messages")
                .isEqualTo(triggerEvent.contains("outbox") ? 240 : 120);
    }

    @Test
    void threeSchedulersStartOneRunPerFireTimeWhenOneIsKilled() throws SQLException {
        Connection lockConnection = installBlockingTrigger("before insert on fanout.run for each row");
        ChildProcess blockedScheduler = scenario.defineJob(0, EVERY_TWO_SECONDS).addScheduler(Map.of());
        awaitBlockedSession();
        List.of(scenario.addScheduler(Map.of()), scenario.addScheduler(Map.of()))
                .forEach(other -> other.awaitLog("scheduler is up"));

        blockedScheduler.kill();
        lockConnection.close();

        assertOneRunPerFireTime();
    }

    @Test
    void schedulerClockSkewDoesNotAffectFireTimes() {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/faketime")), "faketime is not installed");
        scenario.defineJob(0, EVERY_TWO_SECONDS);
        fixture.environment.putAll(Map.of("FAKETIME_DONT_FAKE_MONOTONIC", "1", "FAKETIME_FORCE_MONOTONIC_FIX", "0"));
        List<String> command = new ArrayList<>(List.of("/usr/bin/faketime", "-m", "-f", "+10m"));
        command.addAll(ChildProcess.buildJavaCommand(Main.class.getName(), "scheduler", "jobs", "--port", "0"));
        ChildProcess skewed = fixture.startProcess(command).awaitLog("started for");
        assertThat(Instant.parse(skewed.readStderr().substring(0, 20)))
                .isAfter(Instant.now().plusSeconds(500));

        List.of(scenario.addScheduler(Map.of()), scenario.addScheduler(Map.of()))
                .forEach(other -> other.awaitLog("scheduler is up"));

        assertOneRunPerFireTime();
    }

    private void assertOneRunPerFireTime() {
        long initialRunCount = fixture.countRows("fanout.runs");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.runs")).isGreaterThanOrEqualTo(initialRunCount + 4));
        fixture.getRuntime().createJobRegistry().setPaused(fixture.jobName, true);
        List<Instant> fireTimes = fixture.queryRows("select scheduled_for from fanout.runs order by id").stream()
                .map(Instant::parse)
                .toList();
        assertThat(fireTimes)
                .isEqualTo(Stream.iterate(fireTimes.get(0), fireTime -> fireTime.plusSeconds(2))
                        .limit(fireTimes.size())
                        .toList());
        assertThat(fixture.countRows("fanout.runs where started_at < scheduled_for"))
                .isZero();
    }
}
