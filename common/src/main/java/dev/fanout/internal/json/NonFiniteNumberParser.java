package dev.fanout.internal.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads {@code NaN} as null, and an infinity as the text that PostgreSQL's number types accept. */
final class NonFiniteNumberParser extends JsonParserDelegate {
    private @Nullable JsonToken replacement;

    NonFiniteNumberParser(JsonParser parser) {
        super(parser);
    }

    @Override
    public @Nullable JsonToken nextToken() throws IOException {
        JsonToken token = delegate.nextToken();
        replacement = null;
        if (token == JsonToken.VALUE_NUMBER_FLOAT && delegate.isNaN()) {
            replacement = Double.isNaN(delegate.getDoubleValue()) ? JsonToken.VALUE_NULL : JsonToken.VALUE_STRING;
        }
        return currentToken();
    }

    @Override
    public @Nullable JsonToken currentToken() {
        return replacement != null ? replacement : delegate.currentToken();
    }

    @Override
    public int currentTokenId() {
        return replacement != null ? replacement.id() : delegate.currentTokenId();
    }
}
