package dev.fanout.worker.internal.request;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Masks the tokens and cookies that a job has recently sent. Thread-safe. */
final class CredentialMasker {
    /** Replaces the value of a parameter that echoes a credential. The parameter is dropped from a request. */
    static final String PARAMETER_MARKER = "=~auth~";

    private static final String MASK = "(masked)";

    /** Shorter values, such as a cookie with a language, would cause false matches in ordinary text. */
    private static final int MIN_LENGTH = 8;

    private static final int MAX_CREDENTIALS = 1_000;

    /** Another cookie can be a setting that links also need, such as a region. */
    private static final Pattern SESSION_COOKIE = Pattern.compile("(?i)^[^=]*(sess|token|auth|sid)");

    /** The value is true if the credential certainly identifies a session. */
    private final Cache<String, Boolean> credentials = Caffeine.newBuilder()
            .maximumSize(MAX_CREDENTIALS)
            .executor(Runnable::run)
            .build();

    /** Adds the value of an Authorization header without its scheme, or each value of a Cookie header. */
    void addHeader(PreparedRequest.NameValuePair header) {
        if (header.name().equalsIgnoreCase("Cookie")) {
            for (String cookie : header.value().split(";", -1)) {
                addCredential(
                        cookie.substring(cookie.indexOf('=') + 1).strip(),
                        SESSION_COOKIE.matcher(cookie).find());
            }
        } else if (header.name().equalsIgnoreCase("Authorization")) {
            addCredential(header.value().substring(header.value().indexOf(' ') + 1), true);
        }
    }

    void addCredential(String value, boolean identifiesSession) {
        if (value.length() >= MIN_LENGTH && credentials.getIfPresent(value) == null) {
            Stream.of(value, Urls.encode(value), value.replace("/", "\\/"))
                    .forEach(text -> credentials.put(text, identifiesSession));
        }
    }

    String maskCredentials(String text) {
        String masked = text;
        for (String credential : credentials.asMap().keySet()) {
            masked = masked.replace(credential, MASK);
        }
        return masked;
    }

    /** Marks the parameters that echo a credential in the links of {@code text}. */
    String markParameters(String text) {
        String result = text;
        for (Map.Entry<String, Boolean> credential : credentials.asMap().entrySet()) {
            if (credential.getValue() && result.contains("=" + credential.getKey())) {
                result = result.replaceAll(
                        "=" + Pattern.quote(credential.getKey()) + "(?![A-Za-z0-9])", PARAMETER_MARKER);
            }
        }
        return result;
    }
}
