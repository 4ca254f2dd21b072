package dev.fanout.internal.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.internal.json.Json;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class TaskMessageTest {
    private static final TaskMessage MESSAGE = new TaskMessage(1, "abc", "bus-stops", 2, "stop", 3, 4);

    @Test
    void messageIsSerializedWithReleasedKeys() {
        assertThat(Json.parseStored(new String(MESSAGE.toBytes(), UTF_8)))
                .isEqualTo(
                        Json.parseStored(
                                "{\"v\":1,\"ledger\":\"abc\",\"job\":\"bus-stops\",\"run\":2,\"step\":\"stop\",\"task\":3,\"ticket\":4}"));
    }

    @Test
    void messageRoundTrips() {
        assertThat(TaskMessage.parse(MESSAGE.toBytes(), "abc", "bus-stops")).isEqualTo(MESSAGE);
    }

    @Property(seed = "8")
    void corruptedMessageIsRejectedOrMatchesInstallationId(@ForAll @IntRange(max = 200) int index, @ForAll byte value) {
        byte[] message = MESSAGE.toBytes();
        message[index % message.length] = value;

        assertThat(TaskMessage.parse(message, "abc", "bus-stops"))
                .matches(parsed -> parsed == null || (parsed.installationId().equals("abc") && parsed.step() != null));
    }

    @Property(seed = "19")
    void arbitraryBytesAreRejected(@ForAll byte[] message) {
        assertThat(TaskMessage.parse(message, "abc", "bus-stops")).isNull();
    }
}
