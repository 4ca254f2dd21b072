package dev.fanout.producer.internal.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BadInputException;
import dev.fanout.store.replay.OffsetRange;
import java.util.List;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResolvedRangesTest {
    /** Partition 0 retains offsets 4 to 9, and partition 1 retains 0 to 5. */
    private static ResolvedRanges resolveOffsets(Integer partition, long from, Long to) {
        return ResolvedRanges.resolve(
                new ReplaySelection.Offsets(partition, from, to),
                2,
                offsetSpec -> offsetSpec instanceof OffsetSpec.EarliestSpec ? List.of(4L, 0L) : List.of(10L, 6L));
    }

    @Test
    void rangeOverAllPartitionsIsClampedToRetainedOffsets() {
        assertThat(resolveOffsets(null, 2, 8L).retained())
                .containsExactly(new OffsetRange(0, 4, 8), new OffsetRange(1, 2, 6));
    }

    @Test
    void deletedOffsetsAreReportedAsUnavailable() {
        assertThat(resolveOffsets(null, 2, 8L).unavailable())
                .containsExactly("offsets 2 to 3 of partition 0 are gone from Kafka");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 | 0  |    | the choices are 0 to 1
            1 | 6  |    | partition 1 holds offsets 0 to 5
            1 | 0  | 7  | partition 1 holds offsets 0 to 5
            0 | 0  | 4  | partition 0 holds offsets 4 to 9
              | -1 |    | the topic holds offsets 0 to 9
              | 3  | 3  | is exclusive
            """)
    void outOfRangeSelectionIsRejectedWithValidBounds(Integer partition, long from, Long to, String expectedMessage) {
        assertThatThrownBy(() -> resolveOffsets(partition, from, to))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(expectedMessage);
    }
}
