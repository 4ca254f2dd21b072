package dev.fanout.internal.kafka;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka message that authorizes one execution of a task. It has no task input, so a stale or forged one is harmless.
 *
 * @param installationId identifies the database, so that installations can share a Kafka cluster
 * @param step informational, for inspecting the topic; a worker loads the step name from the database
 * @param generation the task's generation, a fencing token; only the current generation is accepted
 */
public record TaskMessage(
        @JsonProperty("v") int version,
        @JsonProperty("ledger") String installationId,
        String job,
        long run,
        String step,
        long task,
        @JsonProperty("ticket") int generation) {
    public static final int VERSION = 1;

    private static final int MAX_BYTES = 1_024;
    private static final ObjectReader READER = Json.getMapper()
            .readerFor(TaskMessage.class)
            .with(
                    DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES,
                    DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES);
    private static final ObjectWriter WRITER = Json.getMapper().writerFor(TaskMessage.class);

    /** Returns null if {@code message} is malformed, or has another version, installation id or job. */
    public static @Nullable TaskMessage parse(byte @Nullable [] message, String installationId, String job) {
        if (message == null || message.length > MAX_BYTES) {
            return null;
        }
        try {
            TaskMessage parsed = READER.readValue(message);
            boolean isValid = parsed != null
                    && parsed.version == VERSION
                    && parsed.installationId.equals(installationId)
                    && parsed.job.equals(job);
            return isValid ? parsed : null;
        } catch (IOException e) {
            return null;
        }
    }

    public byte[] toBytes() {
        try {
            return WRITER.writeValueAsBytes(this);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
