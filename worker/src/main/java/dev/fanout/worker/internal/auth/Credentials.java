package dev.fanout.worker.internal.auth;

import dev.fanout.worker.internal.request.CookieJar;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What authenticates a request.
 *
 * @param authorization the value of the Authorization header, or null
 * @param lifetime how long the server has said that they are valid, or null
 */
record Credentials(
        @Nullable String authorization,
        CookieJar cookies,
        @Nullable Duration lifetime) {}
