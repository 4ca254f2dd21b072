package dev.fanout.internal.error;

import dev.fanout.api.BadInputException;
import dev.fanout.api.UnreachableException;
import java.net.BindException;
import java.util.concurrent.CancellationException;
import org.apache.kafka.common.KafkaException;

/** How a failure must be handled.  Loops, the console and the commands all decide by {@link #classify}. */
public enum ErrorCategory {
    /** PostgreSQL or Kafka is unavailable. The operation is repeated later, and consumes no attempt. */
    OUTAGE,
    /** A deadlock or a lock timeout. The operation is repeated, and consumes no attempt. */
    CONTENTION,
    /** The thread was interrupted by a timeout or a shutdown. */
    CANCELLATION,
    /** The job, its data or a request was rejected. The message is written for the user. */
    REJECTION,
    /** A defect or a JVM error. The stack trace is logged. */
    UNEXPECTED;

    /** An exception that determines its own category. */
    public interface Categorized {
        ErrorCategory getCategory();
    }

    public static ErrorCategory classify(Throwable failure) {
        if (failure instanceof Categorized categorized) {
            return categorized.getCategory();
        }
        if (failure instanceof UnreachableException || failure instanceof KafkaException) {
            return OUTAGE;
        }
        if (failure instanceof BadInputException || failure instanceof BindException) {
            return REJECTION;
        }
        return failure instanceof CancellationException ? CANCELLATION : UNEXPECTED;
    }

    /** Returns true if the same operation can succeed later with no change to its input. */
    public boolean isTransient() {
        return this == OUTAGE || this == CONTENTION;
    }
}
