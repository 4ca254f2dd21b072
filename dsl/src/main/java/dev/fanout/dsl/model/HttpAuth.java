package dev.fanout.dsl.model;

import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.template.Template;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a job's requests authenticate: its {@code http.auth}. */
public sealed interface HttpAuth {
    /** Returns the request that obtains a token or a cookie, if there is one. */
    Optional<StepSource.Request> findLoginRequest();

    /** HTTP basic authentication. */
    record Basic(Template user, Template password) implements HttpAuth {
        @Override
        public Optional<StepSource.Request> findLoginRequest() {
            return Optional.empty();
        }
    }

    /** An OAuth2 client. The form of {@code tokenRequest} has neither the client's id nor its secret. */
    record OAuth2(
            StepSource.Request tokenRequest,
            Template clientId,
            @Nullable Template clientSecret) implements HttpAuth {
        @Override
        public Optional<StepSource.Request> findLoginRequest() {
            return Optional.of(tokenRequest);
        }
    }

    /** A login that sets cookies or, with {@code token}, whose body has a bearer token. */
    record Login(StepSource.Request request, @Nullable Expression token) implements HttpAuth {
        @Override
        public Optional<StepSource.Request> findLoginRequest() {
            return Optional.of(request);
        }
    }
}
