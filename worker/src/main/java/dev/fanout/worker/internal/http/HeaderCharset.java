package dev.fanout.worker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.dsl.url.PercentEncoding;
import dev.fanout.internal.text.Strings;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;

/**
 * The charset for HTTP headers. Encodes as UTF-8 and decodes as ISO-8859-1 (one character per byte), because the
 * bytes of a {@code Location} header must be preserved regardless of their encoding.
 */
final class HeaderCharset extends Charset {
    HeaderCharset() {
        super("x-fanout-headers", null);
    }

    /**
     * Decodes a header value that was read with this charset. In {@code Location}, non-ASCII bytes are
     * percent-encoded.
     */
    static String decodeValue(String name, String value) {
        if (Strings.isAscii(value)) {
            return value;
        }
        byte[] bytes = value.getBytes(StandardCharsets.ISO_8859_1);
        return name.equals("location") ? PercentEncoding.encode(bytes, character -> false) : new String(bytes, UTF_8);
    }

    @Override
    public boolean contains(Charset other) {
        return equals(other);
    }

    @Override
    public CharsetDecoder newDecoder() {
        return StandardCharsets.ISO_8859_1.newDecoder();
    }

    @Override
    public CharsetEncoder newEncoder() {
        return UTF_8.newEncoder();
    }
}
