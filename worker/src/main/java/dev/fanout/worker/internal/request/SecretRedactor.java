package dev.fanout.worker.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Hmac;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jsoup.nodes.Entities;

/**
 * Resolves the environment variables that a job's requests use, and redacts their values everywhere else. Masking of
 * messages is irreversible. In data, a secret is replaced by a marker that contains an HMAC of the origin that echoed
 * it, keyed with the secret, so it is restored only for that origin.
 */
public final class SecretRedactor {
    /** Shorter values would cause false matches in ordinary text, and offer no security. */
    private static final int MIN_LENGTH = 4;

    /** Messages truncate values, so a prefix of at least this length is also masked. */
    private static final int MIN_MASKED_PREFIX_LENGTH = 8;

    private static final String MARKER_PREFIX = "~env.";
    private static final Pattern ORIGIN = Pattern.compile("(?i)^https?://[^/?]*/?");

    /** Matches a parameter value in a secret URL that may itself be an API key. */
    private static final Pattern LONG_PARAMETER = Pattern.compile("[?&][^=&]+=([^&]{12,})");

    /** Matches values that look like API keys, as opposed to settings such as a user name from the environment. */
    private static final Pattern KEY_LIKE = Pattern.compile("(?=.*\\d)[^\\\\]{16,}");

    /** One encoding of a secret's sensitive part: the whole value or, for a URL, the part after the origin. */
    private record EncodedSecret(String name, String text, Pattern wholeWordPattern) {}

    private final Map<String, String> values = new TreeMap<>();
    private boolean marksCredentialParameters;
    private final List<EncodedSecret> encodedSecrets = new ArrayList<>();
    private final CredentialMasker credentialMasker = new CredentialMasker();

    public SecretRedactor(Set<String> names, Map<String, String> environment) {
        for (String name : names) {
            String value = environment.getOrDefault(name, "").strip();
            if (!value.isEmpty()) {
                values.put(name, value);
                addEncodings(name, ORIGIN.matcher(value).replaceFirst("").replaceFirst("/$", ""));
                LONG_PARAMETER.matcher(value).results().forEach(parameter -> addEncodings(name, parameter.group(1)));
            }
        }
        encodedSecrets.sort(
                Comparator.comparingInt(encodedSecret -> -encodedSecret.text().length()));
    }

    private void addEncodings(String name, String raw) {
        if (raw.length() < MIN_LENGTH) {
            return;
        }
        String encoded = Urls.encode(raw);
        String json = Json.write(TextNode.valueOf(raw)).replaceAll("^\"|\"$", "");
        Stream.of(
                        raw,
                        encoded,
                        Pattern.compile("%..")
                                .matcher(encoded)
                                .replaceAll(escape -> escape.group().toLowerCase(Locale.ROOT)),
                        encoded.replace("%2F", "/"),
                        Urls.encode(encoded),
                        URLEncoder.encode(raw, UTF_8),
                        json,
                        json.replace("/", "\\/"),
                        Entities.escape(raw),
                        Base64.getEncoder().withoutPadding().encodeToString(raw.getBytes(UTF_8)))
                .distinct()
                .forEach(text -> encodedSecrets.add(new EncodedSecret(
                        name, text, Pattern.compile("(?<![A-Za-z0-9])" + Pattern.quote(text) + "(?![A-Za-z0-9])"))));
    }

    Optional<String> findSecret(String name) {
        return Optional.ofNullable(values.get(name));
    }

    /** A missing variable is a retryable error, because another worker may have it set. */
    String requireSecret(String name) {
        return findSecret(name)
                .orElseThrow(
                        () -> StepException.retryable(
                                ErrorCode.REQUEST,
                                "the environment variable " + name
                                        + " is not set where the request runs; set it for each worker, or for fanout up or try"));
    }

    /** Replaces each secret in a message with its placeholder. */
    public String maskSecrets(String message) {
        String masked = message;
        for (Map.Entry<String, String> secret : values.entrySet()) {
            if (ORIGIN.matcher(secret.getValue()).find()) {
                masked = masked.replace(secret.getValue().replaceFirst("/$", ""), formatPlaceholder(secret.getKey()));
            }
        }
        for (EncodedSecret encodedSecret : encodedSecrets) {
            masked = masked.replace(encodedSecret.text(), formatPlaceholder(encodedSecret.name()));
        }
        for (EncodedSecret encodedSecret : encodedSecrets) {
            masked = maskPrefixes(masked, encodedSecret);
        }
        return credentialMasker.maskCredentials(masked);
    }

    /** Masks {@code value}, which a server has issued, in later messages. */
    public void addCredential(String value) {
        credentialMasker.addCredential(value, false);
    }

    /** Masks the credentials in an Authorization or Cookie header in later messages. */
    void addCredentials(List<PreparedRequest.NameValuePair> headers) {
        headers.forEach(credentialMasker::addHeader);
    }

    /** Keeps echoed credentials out of links, for a job whose {@code http.auth} sends them in a header. */
    void enableCredentialMarkers() {
        marksCredentialParameters = true;
    }

    private String markCredentialParameters(String text) {
        return marksCredentialParameters ? credentialMasker.markParameters(text) : text;
    }

    private static String maskPrefixes(String message, EncodedSecret encodedSecret) {
        if (encodedSecret.text().length() <= MIN_MASKED_PREFIX_LENGTH) {
            return message;
        }
        String start = encodedSecret.text().substring(0, MIN_MASKED_PREFIX_LENGTH);
        StringBuilder masked = new StringBuilder();
        int fromIndex = 0;
        for (int matchIndex = message.indexOf(start); matchIndex >= 0; matchIndex = message.indexOf(start, fromIndex)) {
            masked.append(message, fromIndex, matchIndex).append(formatPlaceholder(encodedSecret.name()));
            fromIndex = matchIndex;
            while (fromIndex < message.length()
                    && fromIndex - matchIndex < encodedSecret.text().length()
                    && message.charAt(fromIndex) == encodedSecret.text().charAt(fromIndex - matchIndex)) {
                fromIndex++;
            }
        }
        return masked.append(message, fromIndex, message.length()).toString();
    }

    private static String formatPlaceholder(String name) {
        return "${env." + name + "}";
    }

    /** Replaces secrets with markers in a URL or header received from {@code origin}. */
    public String redactSecrets(String text, String origin) {
        Matcher start = ORIGIN.matcher(text);
        int originLength = start.find() ? start.end() : 0;
        String remainder = markCredentialParameters(text.substring(originLength));
        for (EncodedSecret encodedSecret : encodedSecrets) {
            if (remainder.contains(encodedSecret.text())) {
                remainder = encodedSecret
                        .wholeWordPattern()
                        .matcher(remainder)
                        .replaceAll(computeMarker(encodedSecret, origin));
            }
        }
        return text.substring(0, originLength) + remainder;
    }

    /** Replaces secrets with markers in the URLs within {@code value}. */
    public JsonNode redactSecrets(JsonNode value, String origin) {
        if (value.isArray()) {
            return Json.createArray()
                    .addAll(Json.streamValues(value)
                            .map(item -> redactSecrets(item, origin))
                            .toList());
        }
        if (value.isObject()) {
            ObjectNode redacted = Json.createObject();
            value.properties()
                    .forEach(member -> redacted.set(member.getKey(), redactSecrets(member.getValue(), origin)));
            return redacted;
        }
        return value.isTextual() && value.asText().matches("(?s).*[/?=].*")
                ? TextNode.valueOf(redactSecrets(value.asText(), origin))
                : value;
    }

    /** Replaces with markers the API keys and secret request parameters that links in {@code body} echo. */
    public byte[] redactEchoedSecrets(byte[] body, PreparedRequest request) {
        if (encodedSecrets.isEmpty() && !marksCredentialParameters) {
            return body;
        }
        String original = new String(body, StandardCharsets.ISO_8859_1);
        String text = markCredentialParameters(original);
        for (EncodedSecret encodedSecret : encodedSecrets) {
            if (text.contains(encodedSecret.text()) && !encodedSecret.text().contains("\\")) {
                for (String linkPrefix : listLinkPrefixes(encodedSecret, request)) {
                    text = Pattern.compile(Pattern.quote(linkPrefix + encodedSecret.text()) + "(?![A-Za-z0-9])")
                            .matcher(text)
                            .replaceAll(Matcher.quoteReplacement(
                                    linkPrefix + computeMarker(encodedSecret, request.getOrigin())));
                }
            }
        }
        return text.equals(original) ? body : text.getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns the strings that precede a secret when it is part of a link. */
    private List<String> listLinkPrefixes(EncodedSecret encodedSecret, PreparedRequest request) {
        return KEY_LIKE.matcher(encodedSecret.text()).matches()
                ? List.of("/", "=")
                : Urls.listParameters(request.uri()).stream()
                        .filter(parameter -> parameter.contains("=") && containsSecret(parameter))
                        .map(parameter -> parameter.substring(0, parameter.indexOf('=') + 1))
                        .toList();
    }

    /** Restores the secrets whose markers were created for the origin of {@code url}, and drops the marked credentials. */
    public URI restoreSecrets(URI url) {
        URI restored = url.toString().contains(MARKER_PREFIX)
                ? Urls.parse(restoreSecrets(url.toString(), Urls.getOrigin(url)))
                : url;
        return restored.toString().contains(CredentialMasker.PARAMETER_MARKER)
                ? Urls.withParameters(
                        restored,
                        Urls.listParameters(restored).stream()
                                .filter(parameter -> !parameter.endsWith(CredentialMasker.PARAMETER_MARKER))
                                .toList())
                : restored;
    }

    public String restoreSecrets(String text, String origin) {
        String restored = text;
        if (text.contains(MARKER_PREFIX)) {
            for (EncodedSecret encodedSecret : encodedSecrets) {
                restored = restored.replace(computeMarker(encodedSecret, origin), encodedSecret.text());
            }
        }
        return restored;
    }

    /** Removes the query parameters that contain a secret or a marker. */
    URI removeSecretParameters(URI url) {
        return Urls.withParameters(
                url,
                Urls.listParameters(url).stream()
                        .filter(parameter -> !containsSecret(parameter) && !parameter.contains(MARKER_PREFIX))
                        .toList());
    }

    private boolean containsSecret(String parameter) {
        return encodedSecrets.stream()
                .anyMatch(encodedSecret -> encodedSecret.text().length() > MIN_MASKED_PREFIX_LENGTH
                        ? parameter.contains(encodedSecret.text())
                        : encodedSecret.wholeWordPattern().matcher(parameter).find());
    }

    private static String computeMarker(EncodedSecret encodedSecret, String origin) {
        return MARKER_PREFIX + encodedSecret.name() + "."
                + Hmac.computeHex(encodedSecret.text(), origin).substring(0, 16) + "~";
    }
}
