package dev.fanout.worker.internal.http;

import dev.fanout.worker.internal.request.PreparedRequest;
import java.time.Duration;

/** Observes the requests of {@code fanout try}, including redirects. Secrets are not masked. */
public interface RequestTrace {
    void onRequest(PreparedRequest request);

    void onResponse(Response response, Duration elapsedTime);
}
