package dev.fanout.worker.internal.request;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.template.Template;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Renders a step's URL template so that no interpolated value changes the URL's structure. */
final class UrlTemplates {
    /** Sentinel that replaces the name of a parameter whose value is a null {@code $page} or {@code $run.previous}. */
    private static final String OMITTED_PARAMETER = "!left-out!";

    private UrlTemplates() {}

    /** A placeholder or a secret that starts the URL is used as it is; every other value is encoded once. */
    static URI renderUrl(Template template, Variables variables, SecretRedactor redactor) {
        StringBuilder url = new StringBuilder();
        List<Template.Part> parts = template.parts();
        Map<Integer, Template.Part> pathPartsByOffset = new LinkedHashMap<>();
        for (int i = 0; i < parts.size(); i++) {
            Template.Part part = parts.get(i);
            if (url.indexOf("?") >= 0
                    && url.charAt(url.length() - 1) == '='
                    && new Template(List.of(part)).isOmitted(variables)) {
                url.replace(Math.max(url.lastIndexOf("&"), url.indexOf("?")) + 1, url.length(), OMITTED_PARAMETER);
                continue;
            }
            String text = Template.renderPart(part, variables, redactor::requireSecret);
            if (part instanceof Template.Literal) {
                boolean doublesSlash =
                        i == 1 && text.startsWith("/") && url.toString().endsWith("/");
                url.append(text, doublesSlash ? 1 : 0, text.length());
            } else if (i == 0) {
                url.append(text);
            } else if (part instanceof Template.Placeholder placeholder
                    && placeholder.isRaw()
                    && url.indexOf("?") < 0
                    && !isInAuthority(url)) {
                String separator = "";
                for (String segment : text.split("/", -1)) {
                    pathPartsByOffset.put(url.append(separator).length(), part);
                    url.append(Urls.encode(segment));
                    separator = "/";
                }
            } else {
                if (url.indexOf("?") < 0) {
                    pathPartsByOffset.put(url.length(), part);
                }
                url.append(
                        part instanceof Template.Secret && isInAuthority(url) && text.matches("[\\w.:-]+")
                                ? text
                                : Urls.encode(text));
            }
        }
        pathPartsByOffset.forEach((offset, part) -> validatePathSegment(url, offset, part));
        URI rendered = Urls.parse(url.toString());
        return url.indexOf(OMITTED_PARAMETER) < 0
                ? rendered
                : Urls.withParameters(
                        rendered,
                        Urls.listParameters(rendered).stream()
                                .filter(parameter -> !parameter.startsWith(OMITTED_PARAMETER))
                                .toList());
    }

    private static boolean isInAuthority(StringBuilder url) {
        return url.indexOf("/", url.indexOf("//") + 2) < 0;
    }

    /** Servers resolve "." and ".." even when they are encoded, and an empty segment refers to the parent path. */
    private static void validatePathSegment(StringBuilder url, int offset, Template.Part part) {
        int start = url.lastIndexOf("/", offset - 1) + 1;
        int end = start;
        while (end < url.length() && "/?#".indexOf(url.charAt(end)) < 0) {
            end++;
        }
        String segment = url.substring(start, end);
        if (segment.isEmpty() || segment.equals(".") || segment.equals("..")) {
            throw StepException.permanent(
                    ErrorCode.REQUEST, part + " is \"" + segment + "\", which would change the URL's path");
        }
    }
}
