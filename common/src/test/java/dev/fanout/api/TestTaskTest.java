package dev.fanout.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TestTaskTest {
    record Line(int id, LocalDate opened) {}

    @Test
    void rowIsBoundToRecord() {
        Task task = TestTask.create().withRow("line", Map.of("id", "7", "opened", "2020-02-29", "extra", true));

        assertThat(task.row("line", Line.class)).isEqualTo(new Line(7, LocalDate.of(2020, 2, 29)));
    }

    @Test
    void taskKeepsEveryConfiguredValue() {
        Instant scheduledTime = Instant.parse("2024-01-31T03:00:00Z");

        Task task = TestTask.create()
                .withRow("line", Map.of("id", "7", "opened", "2020-02-29"))
                .withId(5)
                .withAttempt(2)
                .withScheduledTime(scheduledTime);

        assertThat(task.row("line", Line.class)).isEqualTo(new Line(7, LocalDate.of(2020, 2, 29)));
        assertThat(task)
                .extracting(Task::id, Task::attempt, Task::scheduledTime)
                .containsExactly(5L, 2, scheduledTime);
    }

    @Test
    void missingRowThrowsGiveUpException() {
        Task task = TestTask.create().withRow("line", Map.of("id", 1.5));

        assertThatThrownBy(() -> task.row("stop")).isInstanceOf(GiveUpException.class);
    }

    @Test
    void unbindableRowThrowsGiveUpException() {
        Task task = TestTask.create().withRow("line", Map.of("id", 1.5));

        assertThatThrownBy(() -> task.row("line", Line.class))
                .isInstanceOf(GiveUpException.class)
                .hasMessageContaining("does not fit Line");
    }
}
