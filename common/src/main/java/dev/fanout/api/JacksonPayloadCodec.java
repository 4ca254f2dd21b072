package dev.fanout.api;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.fanout.internal.json.Json;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The codec for a Jackson 2 mapper. */
final class JacksonPayloadCodec implements PayloadCodec {
    static final PayloadCodec DEFAULT = new JacksonPayloadCodec(Json.getMapper());

    private final ObjectMapper mapper;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    JacksonPayloadCodec(ObjectMapper mapper) {
        this.mapper = mapper;
        reader = mapper.reader()
                .withoutFeatures(
                        DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        writer = mapper.writer()
                .withoutFeatures(
                        SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                        SerializationFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE,
                        SerializationFeature.INDENT_OUTPUT);
    }

    @Override
    public String serialize(@Nullable Object value) {
        try {
            return writer.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    @Override
    public @Nullable Object deserialize(String json, Type type) {
        try {
            return reader.forType(type).readValue(json);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    @Override
    public Optional<String> findPropertyName(Type type, String accessor) {
        return mapper.getSerializationConfig().introspect(mapper.constructType(type)).findProperties().stream()
                .filter(property ->
                        property.hasGetter() && property.getGetter().getName().equals(accessor))
                .map(property -> property.getName())
                .findFirst();
    }
}
