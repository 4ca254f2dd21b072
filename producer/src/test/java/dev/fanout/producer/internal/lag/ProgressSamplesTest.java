package dev.fanout.producer.internal.lag;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.producer.internal.PlanningFixture;
import dev.fanout.store.report.ProgressSampleRepository;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests the samples behind rates and charts. */
class ProgressSamplesTest {
    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    private long runId;

    @BeforeEach
    void startRunAndRecordSample() {
        runId = fixture.runJob("steps: [{each: a, java: absent}]").id();
        fixture.getDatabase()
                .execute(sql -> ProgressSampleRepository.recordSample(sql, fixture.jobName, List.of(0L), 1));
    }

    @Test
    void rateIgnoresSamplesFromBeforeResume() {
        fixture.createJobRegistry().setPaused(fixture.jobName, true);
        fixture.createJobRegistry().setPaused(fixture.jobName, false);

        Optional<ProgressSampleRepository.Sample> baseline = fixture.getDatabase()
                .query(sql -> ProgressSampleRepository.findOldestSample(sql, fixture.jobName, Duration.ofMinutes(1)));

        assertThat(baseline).isEmpty();
    }

    @Test
    void historyOfIdleJobEndsAtZero() {
        fixture.createLifecycleService().cancelRun(runId);

        assertThat(fixture.createReportService().listProgressHistory(fixture.jobName, 90))
                .map(ProgressSampleRepository.Point::lag)
                .containsExactly(1L, 0L);
    }
}
