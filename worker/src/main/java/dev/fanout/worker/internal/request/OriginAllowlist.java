package dev.fanout.worker.internal.request;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.OriginPattern;
import dev.fanout.dsl.model.StepSource;
import java.util.List;
import java.util.stream.Stream;

/**
 * The origins declared in a job file, as opposed to those derived from data. Only these receive the job's headers and
 * secrets.
 */
public final class OriginAllowlist {
    private final List<OriginPattern> patterns;

    public OriginAllowlist(JobDefinition job, SecretRedactor redactor) {
        patterns = Stream.concat(
                        Stream.concat(job.listSources(StepSource.Request.class), job.http().findLoginRequest().stream())
                                .flatMap(StepSource.Request::listUrls)
                                .flatMap(url -> OriginPattern.forUrl(url, redactor::findSecret).stream()),
                        job.http().hosts().stream()
                                .flatMap(host -> OriginPattern.forHost(host, redactor::findSecret).stream()))
                .toList();
    }

    public boolean contains(String origin) {
        for (OriginPattern pattern : patterns) {
            if (pattern.matches(origin)) {
                return true;
            }
        }
        return false;
    }
}
