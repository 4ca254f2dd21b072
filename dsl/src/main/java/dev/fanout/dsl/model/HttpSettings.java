package dev.fanout.dsl.model;

import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings that apply to every request of a job.
 *
 * @param hosts the origins that the job declares in addition to those in its URLs
 * @param interval the minimum time between two requests to one host, across all workers; zero for no limit
 * @param concurrency the maximum number of in-flight requests to one host, across all workers; zero for no limit
 */
public record HttpSettings(
        ValueTemplate.Members headers,
        ValueTemplate.Members query,
        List<Template> hosts,
        Duration interval,
        int concurrency,
        @Nullable HttpAuth auth) {

    public Optional<StepSource.Request> findLoginRequest() {
        return Optional.ofNullable(auth).flatMap(HttpAuth::findLoginRequest);
    }

    public boolean hasRateOrConcurrencyLimit() {
        return !interval.isZero() || concurrency > 0;
    }

    /** Returns true for a header that describes the client and carries no credentials, so it is sent to any origin. */
    public static boolean isPublicHeader(String name) {
        return name.equalsIgnoreCase("User-Agent") || name.regionMatches(true, 0, "Accept", 0, "Accept".length());
    }
}
