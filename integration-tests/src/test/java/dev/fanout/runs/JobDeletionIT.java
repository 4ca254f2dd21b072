package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class JobDeletionIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void deletionRemovesEverythingButSavedRows() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        Worker worker = fixture.startWorker();
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 3) + "on_success: [{each: once, list: [1]}]");

        fixture.runCommand("delete", fixture.jobName).assertSuccess();

        assertThat(Stream.of("job", "definition", "run", "task", "outbox", "run_counter")
                        .filter(table -> fixture.countRows("fanout." + table) > 0))
                .isEmpty();
        assertThat(fixture.countRows("item")).isEqualTo(3);
        FanoutTestExtension.waitUntilAsserted(() -> {
            assertThat(fixture.getTopicAdmin().findTopic(fixture.jobName)).isEmpty();
            assertThat(worker.status().jobs()).isEmpty();
            assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().contains(fixture.jobName));
        });
        assertThat(fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 4))
                        .succeeded())
                .as("a new job with the same name")
                .isEqualTo(4);
    }

    @Test
    void activeRunPreventsDeletion() {
        Path file = fixture.writeJob("steps: [{each: a, java: absent}]");
        fixture.getClient().start(file);
        fixture.getClient().cancel(fixture.getClient().start(file));

        assertThatThrownBy(() ->
                        fixture.getRuntime().createAdminService(notice -> {}).deleteJob(fixture.jobName))
                .hasMessageContaining("run 1 of " + fixture.jobName + " is active");

        assertThat(fixture.countRows("fanout.runs")).isEqualTo(2);
    }

    @Test
    void scheduledJobCanBeDeletedOnlyAfterItsFileIsRemoved() throws IOException {
        Path file = fixture.writeJob("steps: [{each: n, list: [1]}]");
        fixture.startScheduler();
        AdminService adminService = fixture.getRuntime().createAdminService(notice -> {});
        assertThatThrownBy(() -> adminService.deleteJob(fixture.jobName)).hasMessageContaining("first remove " + file);

        Files.delete(file);
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.getReportService()
                        .getJobSummary(fixture.jobName)
                        .fileRemoved())
                .isTrue());
        adminService.deleteJob(fixture.jobName);

        assertThat(fixture.getReportService().listJobSummaries()).isEmpty();
    }
}
