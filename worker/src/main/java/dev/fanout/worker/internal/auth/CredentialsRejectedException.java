package dev.fanout.worker.internal.auth;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.error.StepException;

/** A server has rejected a job's credentials, so none of its requests can succeed. */
public final class CredentialsRejectedException extends StepException {
    CredentialsRejectedException(String request, String reason) {
        super(Failure.permanent(
                ErrorCode.REQUEST, "the credentials of http.auth were rejected by " + request + ": " + reason));
    }
}
