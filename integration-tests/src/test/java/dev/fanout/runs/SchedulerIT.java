package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.Scheduler;
import dev.fanout.producer.internal.schedule.RetentionCleaner;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.report.JobSummaryQueries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests cron schedules, job file reloading and retention. */
class SchedulerIT {
    private static final String EVERY_SECOND = "schedule: \"* * * * * *\"\n";
    private static final String NO_TASKS = "steps: [{each: n, list: [1]}]\n";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private List<Instant> queryFireTimes(String job) {
        return fixture
                .queryRows("select scheduled_for from fanout.runs where cause = 'schedule' and job = '" + job
                        + "' order by id")
                .stream()
                .map(Instant::parse)
                .toList();
    }

    private JobSummaryQueries.JobSummary findScheduleSummary(String job) {
        return fixture.getReportService().listJobSummaries().stream()
                .filter(summary -> job.equals(summary.name()))
                .findFirst()
                .orElse(null);
    }

    /** Restarts the scheduler until the job has fired, and asserts that it never fires twice. */
    private void restartSchedulerUntilFired(String job) {
        FanoutTestExtension.waitUntilAsserted(() -> {
            try (Scheduler restarted = fixture.startScheduler()) {
                FanoutTestExtension.assertContinuously(
                        Duration.ofMillis(300),
                        () -> assertThat(queryFireTimes(job)).hasSizeLessThan(2));
            }
            assertThat(queryFireTimes(job)).isNotEmpty();
        });
    }

    @Test
    void onlyLatestMissedFireTimeRuns() {
        fixture.writeJob("schedule: \"0 0 * * *\"\n" + NO_TASKS);
        Instant startTime = fixture.getReportService().getDatabaseTime();
        fixture.startScheduler().close();
        assertThat(queryFireTimes(fixture.jobName))
                .as("a new job waits for its first fire time")
                .isEmpty();
        fixture.queryRows("update fanout.job set last_fire_time = last_fire_time - interval '3 days' where name = '"
                + fixture.jobName + "'");

        restartSchedulerUntilFired(fixture.jobName);
        // A further restart must not run an earlier missed fire time.
        restartSchedulerUntilFired(fixture.jobName);

        assertThat(queryFireTimes(fixture.jobName))
                .singleElement()
                .matches(fireTime -> fireTime.isAfter(startTime.minus(Duration.ofDays(1))));
    }

    @Test
    void restartsKeepWeeklyFireTime() {
        ZonedDateTime weeklyFireTime = fixture.getReportService()
                .getDatabaseTime()
                .plusSeconds(3)
                .truncatedTo(ChronoUnit.SECONDS)
                .atZone(ZoneOffset.UTC);
        String weekly = fixture.jobName + "-weekly";
        fixture.writeJob(
                weekly,
                "schedule: \"%d %d %d * * %d\"\n"
                                .formatted(
                                        weeklyFireTime.getSecond(),
                                        weeklyFireTime.getMinute(),
                                        weeklyFireTime.getHour(),
                                        weeklyFireTime.getDayOfWeek().getValue())
                        + NO_TASKS);
        fixture.startScheduler().close();
        // Simulate that the first scheduler loaded the weekly job before its fire time, even if startup was slow.
        fixture.queryRows("update fanout.job set last_fire_time = least(last_fire_time, '%s') where name = '%s'"
                .formatted(weeklyFireTime.toInstant().minusSeconds(1), weekly));

        restartSchedulerUntilFired(weekly);

        assertThat(queryFireTimes(weekly)).containsExactly(weeklyFireTime.toInstant());
    }

    @Test
    void drainedButUnfinalizedRunDoesNotSkipCatchUpFireTime() {
        Path file = fixture.writeJob("schedule: \"0 0 1 1 *\"\n" + NO_TASKS);
        JobDefinition job = JobFileParser.load(file);
        fixture.getRuntime().createJobRegistry().recordLoaded(new JobSource.File(file), job);
        String backdateSql =
                "update fanout.job set last_fire_time = now() - interval '2 years'; update fanout.run set scheduled_for = '2000-01-01'";
        fixture.queryRows(backdateSql);
        fixture.planRun(fixture.getRuntime()
                .createCronTrigger(source -> true)
                .fireIfDue(new JobSource.File(file), job)
                .orElseThrow()
                .run());
        fixture.queryRows(backdateSql);

        assertThat(fixture.getRuntime().createCronTrigger(source -> true).fireIfDue(new JobSource.File(file), job))
                .isEmpty();
        fixture.startScheduler();

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(queryFireTimes(fixture.jobName)).hasSize(2));
        assertThat(findScheduleSummary(fixture.jobName).skippedTriggerCount()).isZero();
    }

    @Test
    void fireTimesAreSkippedWhileRunIsActiveOrJobIsPaused() {
        fixture.writeJob("schedule: \"* * * * * *\"\n" + FanoutTestExtension.buildFetchSteps("item", 1));
        fixture.startScheduler();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(findScheduleSummary(fixture.jobName).skippedTriggerCount())
                        .isPositive());
        assertThat(queryFireTimes(fixture.jobName)).hasSize(1);

        fixture.getRuntime().createJobRegistry().setPaused(fixture.jobName, true);
        fixture.getClient().cancel(1);
        long skipped = findScheduleSummary(fixture.jobName).skippedTriggerCount();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(findScheduleSummary(fixture.jobName).skippedTriggerCount())
                        .isGreaterThan(skipped + 1));
        assertThat(queryFireTimes(fixture.jobName)).hasSize(1);

        fixture.getRuntime().createJobRegistry().setPaused(fixture.jobName, false);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(queryFireTimes(fixture.jobName)).hasSize(2));
    }

    @Test
    void editedFileIsReloaded() {
        fixture.writeJob(NO_TASKS);
        fixture.startScheduler();

        fixture.writeJob(EVERY_SECOND + NO_TASKS);

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(queryFireTimes(fixture.jobName)).isNotEmpty());
    }

    /** Loads a job that fires every second, makes its file invalid, and adds a second file with the same job name. */
    private Scheduler startSchedulerAndBreakJobFile() {
        fixture.writeJob(EVERY_SECOND + NO_TASKS);
        Scheduler scheduler = fixture.startScheduler();
        fixture.writeJob(EVERY_SECOND + "stepz: []");
        fixture.writeFile("jobs/twin.yaml", "name: " + fixture.jobName + "\n" + NO_TASKS);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(findScheduleSummary(fixture.jobName).error())
                        .contains(":4: unknown key stepz; did you mean steps?"));
        return scheduler;
    }

    @Test
    void lastValidDefinitionSurvivesRestart() {
        startSchedulerAndBreakJobFile().close();
        int initialRunCount = queryFireTimes(fixture.jobName).size();

        fixture.startScheduler();

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(queryFireTimes(fixture.jobName)).hasSizeGreaterThan(initialRunCount));
    }

    @Test
    void jobsCommandListsEveryLoadError() {
        fixture.writeFile("jobs/never.yaml", "name: [");
        startSchedulerAndBreakJobFile();

        FanoutTestExtension.waitUntilAsserted(() -> assertThat(
                        fixture.runCommand("jobs").assertSuccess().stdout())
                .contains("never.yaml:1: not valid YAML", "keeps its last valid definition", "twin.yaml: the job"));
    }

    @Test
    void duplicateFileTakesOverWhenOwnerIsRemoved() throws IOException {
        startSchedulerAndBreakJobFile();

        Files.delete(fixture.getDirectory().resolve("jobs/" + fixture.jobName + ".yaml"));

        FanoutTestExtension.waitUntilAsserted(() -> assertThat(findScheduleSummary(fixture.jobName))
                .matches(job -> job.nextFireTime() == null && job.file().endsWith("twin.yaml") && job.error() == null));
    }

    @Test
    void retentionDeletesOnlyRunsNoLongerNeeded() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        List<Long> runs = Stream.of("item", "item", "absent", "absent", "item")
                .map(path -> fixture.runJob(FanoutTestExtension.buildFetchSteps(path, 2))
                        .id())
                .toList();
        fixture.getRuntime().createLifecycleService().dismissDeadTasks(runs.get(3));
        RetentionCleaner cleaner = new RetentionCleaner(
                fixture.getRuntime().createJobRegistry(),
                fixture.getRuntime().createLifecycleService(),
                fixture.getTopicAdmin(),
                Duration.ofDays(1));
        fixture.queryRows(
                "update fanout.run set finished_at = now() - interval '8 days' where id <> %1$d; update fanout.run set finished_at = now() - interval '6 days' where id = %1$d"
                        .formatted(runs.get(1)));

        cleaner.deleteExpiredRuns();

        assertThat(fixture.queryRows("select id from fanout.runs order by 1"))
                .map(Long::valueOf)
                .containsExactly(runs.get(1), runs.get(2), runs.get(4));
        assertThat(fixture.countRows("fanout.tasks")).isEqualTo(6);
    }

    private Scheduler startApplicationScheduler(String schedule) {
        return fixture.closeAfterTest(Scheduler.builder(fixture.getServers())
                .job("name: %s\nschedule: \"%s\"\n%s".formatted(fixture.jobName, schedule, NO_TASKS))
                .start());
    }

    /** Simulates the time that passes before a stopped scheduler's sources expire. */
    private void expireHeartbeats() {
        fixture.queryRows("update fanout.job_source set heartbeat_at = now() - interval '1min'");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void runningSchedulerTakesOverFromStoppedOne(boolean sharesSource) {
        if (sharesSource) {
            startApplicationScheduler("* * * * * *");
        } else {
            fixture.writeJob("schedule: \"* * * * * *\"\n" + NO_TASKS);
            fixture.startScheduler();
        }
        startApplicationScheduler("0 0 1 1 *").close();
        int initialRunCount = queryFireTimes(fixture.jobName).size();

        expireHeartbeats();

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(queryFireTimes(fixture.jobName)).hasSizeGreaterThan(initialRunCount + 1));
    }

    @Test
    void droppedJobHasNoNextFireTime() {
        startApplicationScheduler("0 0 1 1 *").close();
        assertThat(findScheduleSummary(fixture.jobName).nextFireTime()).isNotNull();

        expireHeartbeats();

        assertThat(findScheduleSummary(fixture.jobName).nextFireTime()).isNull();
    }

    @Test
    void runningSchedulerRestoresJobDeletedWhileItWasUnresponsive() {
        startApplicationScheduler("0 0 1 1 *");

        fixture.getDatabase()
                .executeInTransaction(transaction -> JobRepository.deleteJob(transaction, fixture.jobName));

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(findScheduleSummary(fixture.jobName)).isNotNull());
    }
}
