package dev.fanout.dsl.url;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.icu.text.IDNA;
import dev.fanout.internal.text.Strings;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** The host parser of the WHATWG URL standard. */
final class HostParser {
    private static final Pattern FORBIDDEN = Pattern.compile("[\\x00-\\x20#%/:<>?@\\[\\\\\\]^|\\x7F]");
    private static final Pattern ENDS_IN_NUMBER = Pattern.compile("(?:.*\\.)?(?:\\d+|0x\\p{XDigit}*)\\.?");

    /** Loaded for the first host that is not ASCII. The JDK's own IDNA 2003 would turn ß into ss, another host. */
    private static final class InternationalNames {
        private static final IDNA UTS_46 =
                IDNA.getUTS46Instance(IDNA.NONTRANSITIONAL_TO_ASCII | IDNA.CHECK_BIDI | IDNA.CHECK_CONTEXTJ);

        /** The checks that the URL standard switches off. */
        private static final Set<IDNA.Error> TOLERATED = Set.of(
                IDNA.Error.LEADING_HYPHEN, IDNA.Error.TRAILING_HYPHEN, IDNA.Error.HYPHEN_3_4, IDNA.Error.EMPTY_LABEL);

        static Optional<String> toAscii(String name) {
            IDNA.Info info = new IDNA.Info();
            String ascii = UTS_46.nameToASCII(name, new StringBuilder(), info).toString();
            return TOLERATED.containsAll(info.getErrors()) ? Optional.of(ascii) : Optional.empty();
        }
    }

    private record ParsedHost(String text, Optional<String> result) {}

    /** Consecutive URLs nearly always have the same host. */
    private static volatile ParsedHost lastParsed = new ParsedHost("", Optional.empty());

    private HostParser() {}

    /** Returns the host in lower-case ASCII, or nothing if it is invalid. */
    static Optional<String> parse(String host) {
        ParsedHost previous = lastParsed;
        if (!previous.text().equals(host)) {
            previous = new ParsedHost(host, parseUncached(host));
            lastParsed = previous;
        }
        return previous.result();
    }

    private static Optional<String> parseUncached(String host) {
        if (host.startsWith("[")) {
            return Optional.of(host.toLowerCase(Locale.ROOT)).filter(address -> address.matches("\\[[0-9a-f:.]+]"));
        }
        String name;
        try {
            name = URLDecoder.decode(host.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
        return (Strings.isAscii(name) ? Optional.of(name.toLowerCase(Locale.ROOT)) : InternationalNames.toAscii(name))
                .filter(ascii -> !ascii.isEmpty() && !FORBIDDEN.matcher(ascii).find())
                .flatMap(ascii -> ENDS_IN_NUMBER.matcher(ascii).matches() ? parseIpv4(ascii) : Optional.of(ascii));
    }

    /** A part can be octal or hexadecimal, and the last one fills all remaining bytes: 127.1 is 127.0.0.1. */
    private static Optional<String> parseIpv4(String host) {
        List<String> parts =
                List.of((host.endsWith(".") ? host.substring(0, host.length() - 1) : host).split("\\.", -1));
        long address = 0;
        for (int i = 0; i < parts.size(); i++) {
            int bits = i < parts.size() - 1 ? 8 : 32 - 8 * i;
            long value = parseIpv4Part(parts.get(i));
            if (parts.size() > 4 || value < 0 || value >= 1L << bits) {
                return Optional.empty();
            }
            address = (address << bits) | value;
        }
        return Optional.of(
                (address >> 24) + "." + ((address >> 16) & 255) + "." + ((address >> 8) & 255) + "." + (address & 255));
    }

    /** Returns -1 for a part that is not a number. */
    private static long parseIpv4Part(String part) {
        try {
            return part.equals("0x") ? 0 : part.contains("+") || part.contains("-") ? -1 : Long.decode(part);
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
