package dev.fanout.dsl.error;

import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.text.Strings;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The reason why an attempt failed.
 *
 * @param cause the text that similar failures have in common, such as "HTTP 503"
 * @param request the method and URL of the request that failed, or null
 * @param detail a suffix of the message with data of this task, such as a response excerpt; may be empty
 * @param diagnostics a stack trace or a response, for the history of attempts; may be empty
 */
public record Failure(
        ErrorCode code,
        boolean isRetryable,
        String cause,
        @Nullable String request,
        String detail,
        String diagnostics) {
    private static final int MAX_MESSAGE_CHARS = 2_000;

    /**
     * URLs, quoted values, keys, rows, and numbers other than an HTTP status. A handler's message can contain any of
     * them.
     */
    private static final Pattern VALUES = Pattern.compile(
            "(https?://|\\$\\{env\\.)\\S+|\"[^\"]*\"|= \\[.*]|=\\(.*\\)|Failing row .*|(?<!HTTP \\d{0,2})\\d");

    /** An exception that describes the failure of a task. */
    public interface Source extends ErrorCategory.Categorized {
        Failure getFailure();
    }

    public Failure(ErrorCode code, boolean isRetryable, String cause, @Nullable String request, String detail) {
        this(code, isRetryable, cause, request, detail, "");
    }

    /** Creates a transient failure: a retry may receive a different response and succeed. */
    public static Failure retryable(ErrorCode code, String cause) {
        return new Failure(code, true, cause, null, "");
    }

    /** Creates a permanent failure, which would recur on every attempt. */
    public static Failure permanent(ErrorCode code, String cause) {
        return new Failure(code, false, cause, null, "");
    }

    public Failure withRequest(String failedRequest) {
        return new Failure(code, isRetryable, cause, failedRequest, detail, diagnostics);
    }

    public Failure withDetail(String suffix) {
        return new Failure(code, isRetryable, cause, request, suffix, diagnostics);
    }

    public Failure withDiagnostics(String text) {
        return new Failure(code, isRetryable, cause, request, detail, text);
    }

    /** Prefixes the cause with {@code context}, such as a step's or a field's name. */
    public Failure withContext(String context) {
        return new Failure(code, isRetryable, context + ": " + cause, request, detail, diagnostics);
    }

    /** Applies {@code mapper} to each text, for example to mask secrets. */
    public Failure mapText(UnaryOperator<String> mapper) {
        return new Failure(
                code,
                isRetryable,
                mapper.apply(cause),
                request == null ? null : mapper.apply(request),
                mapper.apply(detail),
                mapper.apply(diagnostics));
    }

    /** Returns the complete message, which may be long and may contain secrets that are not yet masked. */
    public String formatMessage() {
        return (request == null ? "" : request + ": ") + cause + detail;
    }

    /** Returns the message that is stored with a task. */
    public String formatTruncatedMessage() {
        return Strings.abbreviate(formatMessage(), MAX_MESSAGE_CHARS);
    }

    /** Returns the message with the cause first, so that a narrow terminal truncates the URL and not the cause. */
    public String formatHeadline() {
        return Strings.abbreviate(cause + (request == null ? "" : " from " + request) + detail, MAX_MESSAGE_CHARS);
    }

    /** Returns a hash that is equal for causes that differ only in values. */
    public int computeFingerprint() {
        return VALUES.matcher(Strings.abbreviate(cause, MAX_MESSAGE_CHARS))
                .replaceAll("")
                .hashCode();
    }
}
