package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.store.report.ProgressSampleRepository;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChartTest {
    private static ProgressSampleRepository.Point createPoint(int second, long lag) {
        return new ProgressSampleRepository.Point(Instant.ofEpochSecond(second), lag, 0);
    }

    @Test
    void gapBetweenRunsIsDrawnAsZeroLag() {
        Chart chart =
                new Chart(List.of(createPoint(0, 10), createPoint(2, 5), createPoint(48, 10), createPoint(50, 5)));

        assertThat(chart.buildLagPath())
                .isEqualTo("M0.00,6.00 L4.00,53.00 L4.00,100.00 L96.00,100.00 L96.00,6.00 L100.00,53.00");
    }
}
