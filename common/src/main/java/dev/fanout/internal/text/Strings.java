package dev.fanout.internal.text;

/** Sanitizes external text for PostgreSQL and for messages. */
public final class Strings {
    private Strings() {}

    /** Replaces NUL and unpaired surrogates, which PostgreSQL cannot store, with U+FFFD. */
    public static String sanitizeForPostgres(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == 0 || Character.isSurrogate(c)) {
                int[] codePoints = text.codePoints()
                        .map(codePoint -> codePoint == 0 || Character.getType(codePoint) == Character.SURROGATE
                                ? 0xFFFD
                                : codePoint)
                        .toArray();
                return new String(codePoints, 0, codePoints.length);
            }
        }
        return text;
    }

    public static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }

    /** Truncates {@code text} to {@code maxLength} characters plus an ellipsis, and collapses whitespace. */
    public static String abbreviate(String text, int maxLength) {
        String prefix = text.length() <= maxLength ? text : text.substring(0, maxLength) + "…";
        return sanitizeForPostgres(prefix.replaceAll("\\s+", " ").strip());
    }
}
