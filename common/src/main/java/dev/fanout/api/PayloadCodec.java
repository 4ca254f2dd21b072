package dev.fanout.api;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Converts payloads to and from JSON text. An implementation must be thread-safe. */
public interface PayloadCodec {
    /** Returns the codec that uses Fanout's own Jackson settings. */
    static PayloadCodec getDefault() {
        return JacksonPayloadCodec.DEFAULT;
    }

    /** Returns a codec that uses the application's {@code mapper}. It keeps UTC offsets, and ignores unknown properties. */
    static PayloadCodec of(ObjectMapper mapper) {
        return new JacksonPayloadCodec(mapper);
    }

    /**
     * Serializes {@code value}.
     *
     * @throws IllegalArgumentException if it cannot be serialized
     */
    String serialize(@Nullable Object value);

    /**
     * Binds {@code json} to {@code type}.
     *
     * @throws IllegalArgumentException if it does not fit the type
     */
    @Nullable
    Object deserialize(String json, Type type);

    /** Returns the JSON name of the property that the method {@code accessor} of {@code type} reads, if there is one. */
    Optional<String> findPropertyName(Type type, String accessor);
}
