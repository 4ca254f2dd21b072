package dev.fanout.dsl.model;

import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.url.WebUrl;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Matches the origins declared by one URL or one entry of {@code http.hosts}. */
public final class OriginPattern {
    /** Replaces a placeholder during URL parsing; valid in a host name. */
    private static final String WILDCARD = "0-any-0";

    private final Predicate<String> matcher;

    private OriginPattern(Predicate<String> matcher) {
        this.matcher = matcher;
    }

    /**
     * Returns the origins declared by {@code url}. {@code https://${region}.api.example/} declares a domain, and {@code
     * https://${host}/} declares none.
     *
     * @param secrets maps a secret's name to its value, if it is set
     */
    public static Optional<OriginPattern> forUrl(Template url, Function<String, Optional<String>> secrets) {
        return forUrl(expand(url, secrets));
    }

    /** Returns the origins of an entry of {@code http.hosts}. One without a scheme matches both http and https. */
    public static List<OriginPattern> forHost(Template host, Function<String, Optional<String>> secrets) {
        return forHost(expand(host, secrets));
    }

    public static List<OriginPattern> forHost(String host) {
        String text = host.replace("*", WILDCARD);
        return (text.contains("://") ? Stream.of(text) : Stream.of("http://" + text, "https://" + text))
                .flatMap(url -> forUrl(url).stream())
                .toList();
    }

    private static String expand(Template template, Function<String, Optional<String>> secrets) {
        return template.parts().stream()
                .map(part -> part instanceof Template.Literal literal
                        ? literal.text()
                        : part instanceof Template.Secret secret
                                ? secrets.apply(secret.name()).orElse(WILDCARD)
                                : WILDCARD)
                .collect(Collectors.joining());
    }

    private static Optional<OriginPattern> forUrl(String url) {
        // If the port is a placeholder, the pattern matches every port of the declared host.
        boolean hasAnyPort = url.matches("(?s)[^/]*//[^/]*:" + WILDCARD + ".*");
        return WebUrl.parse(hasAnyPort ? url.replaceFirst(":" + WILDCARD, "") : url)
                .map(WebUrl::getOrigin)
                .filter(origin -> !origin.contains(WILDCARD)
                        || origin.matches(".*" + WILDCARD + "[\\w-]*(\\.[a-z][\\w-]*){2,}(:\\d+)?"))
                .map(origin -> new OriginPattern(
                        !hasAnyPort && !origin.contains(WILDCARD)
                                ? origin::equals
                                : Pattern.compile(Pattern.quote(origin).replace(WILDCARD, "\\E[\\w.-]+\\Q")
                                                + (hasAnyPort ? "(:\\d+)?" : ""))
                                        .asMatchPredicate()));
    }

    public boolean matches(String origin) {
        return matcher.test(origin);
    }
}
