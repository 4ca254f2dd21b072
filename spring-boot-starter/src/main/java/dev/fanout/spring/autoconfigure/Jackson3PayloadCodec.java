package dev.fanout.spring.autoconfigure;

import dev.fanout.api.PayloadCodec;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.introspect.ClassIntrospector;

/** The codec for a Jackson 3 mapper, which Spring Boot 4 provides. It has the settings of {@link PayloadCodec#of}. */
final class Jackson3PayloadCodec implements PayloadCodec {
    private final ObjectMapper mapper;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    Jackson3PayloadCodec(ObjectMapper mapper) {
        this.mapper = mapper;
        reader = mapper.reader()
                .without(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        writer = mapper.writer()
                .without(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                .without(DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
                .without(SerializationFeature.INDENT_OUTPUT);
    }

    static Optional<PayloadCodec> findCodec(ApplicationContext context) {
        return Optional.ofNullable(context.getBeanProvider(ObjectMapper.class).getIfUnique())
                .map(Jackson3PayloadCodec::new);
    }

    @Override
    public String serialize(@Nullable Object value) {
        try {
            return writer.writeValueAsString(value);
        } catch (JacksonException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    @Override
    public @Nullable Object deserialize(String json, Type type) {
        try {
            return reader.forType(mapper.constructType(type)).readValue(json);
        } catch (JacksonException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    @Override
    public Optional<String> findPropertyName(Type type, String accessor) {
        ClassIntrospector introspector =
                mapper.serializationConfig().classIntrospectorInstance().forOperation(mapper.serializationConfig());
        JavaType javaType = mapper.constructType(type);
        return introspector
                .introspectForSerialization(javaType, introspector.introspectClassAnnotations(javaType))
                .findProperties()
                .stream()
                .filter(property ->
                        property.hasGetter() && property.getGetter().getName().equals(accessor))
                .map(property -> property.getName())
                .findFirst();
    }
}
