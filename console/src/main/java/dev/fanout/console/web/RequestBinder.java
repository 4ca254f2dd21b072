package dev.fanout.console.web;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import dev.fanout.api.BadInputException;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.json.Json;
import java.io.IOException;

/** Binds request bodies. Unknown properties are rejected, so that a misspelled {@code dry_run} starts nothing. */
final class RequestBinder<T> {
    private final ObjectReader reader;
    private final String errorMessage;

    /** {@code expectedShape} completes "the body must be". */
    RequestBinder(Class<T> type, String expectedShape) {
        reader = ValueFormatter.createReader(type).with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        errorMessage = "the body must be " + expectedShape;
    }

    T bindText(String body) {
        try {
            return bindObject(Json.parse(body));
        } catch (JsonProcessingException e) {
            throw new BadInputException(errorMessage, e);
        }
    }

    T bindObject(JsonNode value) {
        if (!value.isObject()) {
            throw new BadInputException(errorMessage);
        }
        try {
            return reader.readValue(value);
        } catch (UnrecognizedPropertyException e) {
            throw new BadInputException(errorMessage + "; found " + e.getPropertyName(), e);
        } catch (IOException e) {
            throw new BadInputException(errorMessage, e);
        }
    }
}
