package dev.fanout.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.fanout.internal.json.Json;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobTest {
    record Order(
            @JsonProperty("account_id") String account,
            int quantity,
            @Nullable OffsetDateTime time,
            List<Line> lines) {
        public boolean isLarge() {
            return quantity > 100;
        }
    }

    record Line(boolean isExpress) {}

    public static final class Bean {
        public long amount;
    }

    private final List<Object> handled = new ArrayList<>();

    private void handlePayload(Class<?> type, String json) throws Exception {
        Job.queue("job", type)
                .handler((payload, task) -> handled.add(payload))
                .build()
                .handlers()
                .get(0)
                .handle(TestTask.create().withRow("payload", Json.parse(json.replace('\'', '"'))));
    }

    @Test
    void keyAccessorBecomesExpressionWithJsonName() {
        assertThat(Job.queue("job", Order.class)
                        .handler((order, task) -> {})
                        .attempts(5)
                        .concurrencyPerKey(1, Order::account)
                        .build()
                        .toYaml())
                .contains("attempts: 5", "\"per\":\"$payload.\\\"account_id\\\"\"");
    }

    @Test
    void computedKeyIsRejectedWithStepName() {
        assertThatThrownBy(() -> Job.queue("job", Order.class)
                        .process("bill", (order, task) -> {})
                        .concurrencyPerKey(1, order -> order.account() + "x")
                        .build()
                        .toYaml())
                .hasMessageContaining("step bill");
    }

    @Test
    void payloadKeepsOffsetAndMayLackComputedProperty() throws Exception {
        handlePayload(Order.class, "{'quantity': 0, 'time': '2024-01-31T08:00:00+08:00', 'unknown': 1}");

        assertThat(((Order) handled.get(0)).time().getOffset()).isEqualTo(ZoneOffset.ofHours(8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                {}                             | /quantity is missing
                {'quantity': null}             | /quantity is missing
                {'quantity': 1, 'lines': [{}]} | is missing
                {'quantity': 'many'}           | does not fit
                """)
    void unboundPayloadFailsAttempt(String json, String expectedError) {
        assertThatThrownBy(() -> handlePayload(Order.class, json))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(expectedError);
    }

    @Test
    void missingPrimitiveOfBeanFailsAttempt() {
        assertThatThrownBy(() -> handlePayload(Bean.class, "{}")).hasMessageContaining("/amount is missing");
    }

    @Test
    void branchFromUnknownOrDifferentlyTypedStepIsRejected() {
        JobBuilder<Void, String> job = Job.manual("job").fanOut("line", String.class, task -> List.of());

        assertThatThrownBy(() -> job.from("lime", String.class)).hasMessageContaining("did you mean line?");
        assertThatThrownBy(() -> job.after("line", Integer.class, (line, task) -> {}))
                .hasMessageContaining("step line: its rows are of type java.lang.String");
    }
}
