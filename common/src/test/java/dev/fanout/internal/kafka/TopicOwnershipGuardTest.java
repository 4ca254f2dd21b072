package dev.fanout.internal.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicOwnershipGuardTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                fanout                                  | old-worker                      |
                fanout@bbbbbbbbbbbb                     | w@aaaaaaaaaaaa                  | bbbbbbbbbbbb
                fanout fanout@bbbbbbbbbbbb fanout@aaaaaaaaaaaa | w@aaaaaaaaaaaa           | bbbbbbbbbbbb
                fanout                                  | w@bbbbbbbbbbbb w@aaaaaaaaaaaa   | aaaaaaaaaaaa
                fanout                                  | operator@example.org            |
                """)
    void commitsDecideOwnerBeforeMembers(String metadata, String clientIds, String expectedOwnerId) {
        assertThat(TopicOwnershipGuard.findOwnerId(List.of(metadata.split(" ")), () -> List.of(clientIds.split(" "))))
                .isEqualTo(Optional.ofNullable(expectedOwnerId));
    }
}
