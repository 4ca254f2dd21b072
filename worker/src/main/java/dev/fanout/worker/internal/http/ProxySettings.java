package dev.fanout.worker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hc.client5.http.auth.AuthScope;
import org.apache.hc.client5.http.auth.Credentials;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.core5.http.HttpHost;
import org.jspecify.annotations.Nullable;

/** Parses {@code HTTP_PROXY}, {@code HTTPS_PROXY} and {@code NO_PROXY}, in upper or lower case, as curl does. */
final class ProxySettings {
    private static final Pattern PROXY =
            Pattern.compile("(?:(https?)://)?(?:([^:@]*)(?::(.*))?@)?([\\w.-]+|\\[[\\w:]+])(?::(\\d{1,5}))?/?");
    private static final Pattern IPV4 = Pattern.compile("(\\d{1,3}(?:\\.\\d{1,3}){3})(?:/(\\d{1,2}))?");

    private final Map<String, HttpHost> proxiesByScheme = new HashMap<>();
    private final Map<HttpHost, Credentials> credentialsByProxy = new HashMap<>();
    private final List<String> noProxyPatterns;

    ProxySettings(Map<String, String> environment) {
        for (String scheme : List.of("http", "https")) {
            readVariable(environment, scheme + "_proxy").ifPresent(url -> addProxy(scheme, url));
        }
        noProxyPatterns = List.of(readVariable(environment, "no_proxy")
                .orElse("")
                .toLowerCase(Locale.ROOT)
                .split("[,\\s]+", -1));
    }

    private static Optional<String> readVariable(Map<String, String> environment, String name) {
        return Stream.of(name, name.toUpperCase(Locale.ROOT))
                .map(key -> environment.getOrDefault(key, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    private void addProxy(String scheme, String url) {
        Matcher matcher = PROXY.matcher(url);
        if (!matcher.matches()) {
            throw new BadInputException(
                    scheme.toUpperCase(Locale.ROOT) + "_PROXY must be http://[user:password@]host:port");
        }
        String proxyScheme = Objects.requireNonNullElse(matcher.group(1), "http");
        int port =
                matcher.group(5) != null ? Integer.parseInt(matcher.group(5)) : proxyScheme.equals("https") ? 443 : 80;
        HttpHost proxy = new HttpHost(proxyScheme, matcher.group(4).replaceAll("[\\[\\]]", ""), port);
        proxiesByScheme.put(scheme, proxy);
        if (matcher.group(2) != null) {
            credentialsByProxy.put(
                    proxy,
                    new UsernamePasswordCredentials(
                            decodeUserInfo(matcher.group(2)),
                            decodeUserInfo(Objects.requireNonNullElse(matcher.group(3), ""))
                                    .toCharArray()));
        }
    }

    private static String decodeUserInfo(String text) {
        return URLDecoder.decode(text.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    }

    @Nullable
    HttpHost findProxy(HttpHost target) {
        HttpHost proxy = proxiesByScheme.get(target.getSchemeName());
        return proxy == null || noProxyPatterns.stream().anyMatch(pattern -> matchesNoProxyPattern(pattern, target))
                ? null
                : proxy;
    }

    boolean isProxy(String host) {
        return proxiesByScheme.values().stream()
                .anyMatch(proxy -> proxy.getHostName().equalsIgnoreCase(host));
    }

    /** Returns credentials only if {@code scope} matches the host and port of a configured proxy. */
    @Nullable
    Credentials findCredentials(AuthScope scope) {
        return credentialsByProxy.entrySet().stream()
                .filter(entry -> entry.getKey().getHostName().equalsIgnoreCase(scope.getHost())
                        && entry.getKey().getPort() == scope.getPort())
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    private static boolean matchesNoProxyPattern(String pattern, HttpHost target) {
        String host = target.getHostName();
        Matcher network = IPV4.matcher(pattern);
        if (network.matches() && network.group(2) != null && IPV4.matcher(host).matches()) {
            int ignoredBits = 32 - Math.min(32, Integer.parseInt(network.group(2)));
            return parseIpv4Address(network.group(1)) >> ignoredBits == parseIpv4Address(host) >> ignoredBits;
        }
        String domain = pattern.replaceFirst("^\\*?\\.", "");
        return pattern.equals("*")
                || (!domain.isEmpty()
                        && Stream.of(host, host + ":" + target.getPort())
                                .anyMatch(name -> name.equals(domain) || name.endsWith("." + domain)));
    }

    private static long parseIpv4Address(String address) {
        return Arrays.stream(address.split("\\.", -1))
                .mapToLong(Long::parseLong)
                .reduce(0, (high, low) -> high << 8 | low);
    }
}
