package dev.fanout.dsl.url;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.function.IntPredicate;

/** Percent-encodes text for URLs. */
public final class PercentEncoding {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private PercentEncoding() {}

    /** Encodes everything but RFC 3986's unreserved characters, so that a value stays one segment or parameter. */
    public static String encodeComponent(String value) {
        return encode(
                value.getBytes(UTF_8),
                character -> !Character.isLetterOrDigit(character) && "-._~".indexOf(character) < 0);
    }

    /** Encodes control characters, bytes beyond ASCII, and the ASCII characters that {@code isEncoded} selects. */
    public static String encode(byte[] bytes, IntPredicate isEncoded) {
        StringBuilder encoded = new StringBuilder(bytes.length + 8);
        for (byte value : bytes) {
            if (value < 0x20 || value == 0x7F || isEncoded.test(value)) {
                HEX.toHexDigits(encoded.append('%'), value);
            } else {
                encoded.append((char) value);
            }
        }
        return encoded.toString();
    }
}
