package dev.fanout.dsl.content;

import java.io.IOException;

/** A body or a file is not in its declared format. The message is a predicate for the body or file as its subject. */
final class MalformedContentException extends IOException {
    MalformedContentException(String predicate) {
        super(predicate);
    }

    MalformedContentException(String predicate, Throwable cause) {
        super(predicate, cause);
    }
}
