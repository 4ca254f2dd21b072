package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.HttpSettings;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.OriginPattern;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.dsl.url.PercentEncoding;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rejects request settings that would silently have no effect. Failures are {@link BadInputException}s. */
final class RequestSettingsValidator {
    private RequestSettingsValidator() {}

    /** Checks the job's {@code http} settings against its requests. */
    static void validateJobSettings(JobDefinition job) {
        HttpSettings http = job.http();
        List<StepSource.Request> requests =
                job.listSources(StepSource.Request.class).toList();
        if (requests.isEmpty() && http.hasRateOrConcurrencyLimit()) {
            throw new BadInputException(
                    "rate and concurrency under http limit requests, and this job has none; move them to the step");
        }
        if (requests.isEmpty() && http.auth() != null) {
            throw new BadInputException("auth under http applies to get and post steps, and this job has none");
        }
        requests.forEach(request -> validateQuery(request, http.query()));
        List<String> restricted = Stream.concat(
                        http.headers().members().keySet().stream().filter(name -> !HttpSettings.isPublicHeader(name)),
                        Stream.concat(
                                http.query().members().keySet().stream(),
                                Stream.ofNullable(http.auth()).map(auth -> "auth")))
                .toList();
        if (!restricted.isEmpty()
                && !requests.isEmpty()
                && http.hosts().isEmpty()
                && Stream.concat(requests.stream(), http.findLoginRequest().stream())
                        .flatMap(StepSource.Request::listUrls)
                        .noneMatch(RequestSettingsValidator::declaresOrigin)) {
            throw new BadInputException(
                    String.join(", ", restricted) + " would never be sent: headers and query go only to"
                            + " origins that the job names, and every URL comes from data; add hosts: [api.example] under http");
        }
    }

    /** The values of secrets are unknown here, so a secret is assumed to declare the origin wherever it could. */
    private static boolean declaresOrigin(Template url) {
        boolean startsWithSecret = url.parts().stream().limit(1).anyMatch(Template.Secret.class::isInstance);
        return startsWithSecret
                || Stream.of("host.example", "1")
                        .anyMatch(value -> OriginPattern.forUrl(url, name -> Optional.of(value))
                                .isPresent());
    }

    /** Rejects a parameter of {@code query} that the request's URL also sets. */
    static void validateQuery(StepSource.Request request, ValueTemplate.Members query) {
        request.listUrls().forEach(url -> {
            String text = url.parts().stream()
                    .map(part -> part instanceof Template.Literal literal ? literal.text() : "\0")
                    .collect(Collectors.joining());
            for (String name : query.members().keySet()) {
                String namePattern = Pattern.quote(name) + "|" + Pattern.quote(PercentEncoding.encodeComponent(name));
                if (Pattern.compile("[?&](" + namePattern + ")(=|&|$)")
                        .matcher(text)
                        .find()) {
                    throw new BadInputException(
                            "the parameter " + name + " is set twice, in query and in a URL; remove one of them");
                }
            }
        });
    }
}
