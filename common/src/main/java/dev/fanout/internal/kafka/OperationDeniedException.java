package dev.fanout.internal.kafka;

import dev.fanout.api.UnreachableException;
import org.apache.kafka.common.errors.AuthorizationException;

/** Kafka's ACLs do not permit an operation. Like an outage, this can end without a restart of Fanout. */
public final class OperationDeniedException extends UnreachableException {
    OperationDeniedException(String operation, AuthorizationException cause) {
        super("Kafka's ACLs denied the request to " + operation, cause);
    }
}
