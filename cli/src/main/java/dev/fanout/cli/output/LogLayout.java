package dev.fanout.cli.output;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.internal.concurrent.LogContext;
import dev.fanout.internal.json.Json;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Formats log events as text or JSON. */
final class LogLayout {
    private LogLayout() {}

    /** Formats the time, level, message and MDC context, followed by the stack trace, if any. */
    static Stream<String> formatText(ILoggingEvent event) {
        Map<String, String> context = event.getMDCPropertyMap();
        String line = "%s %-5s %s%s"
                .formatted(
                        event.getInstant().truncatedTo(ChronoUnit.SECONDS),
                        event.getLevel(),
                        event.getFormattedMessage(),
                        LogContext.KEYS.stream()
                                .filter(context::containsKey)
                                .map(key -> " " + key + "=" + context.get(key))
                                .collect(Collectors.joining()));
        return Stream.concat(
                Stream.of(line),
                getStackTrace(event).stream().flatMap(String::lines).map(frame -> frame.replace("\t", "    ")));
    }

    static Stream<String> formatJson(ILoggingEvent event) {
        ObjectNode line = Json.createObject()
                .put("time", event.getInstant().truncatedTo(ChronoUnit.MILLIS).toString())
                .put("level", event.getLevel().toString())
                .put("logger", event.getLoggerName())
                .put("message", event.getFormattedMessage());
        event.getMDCPropertyMap().forEach((key, value) -> line.putIfAbsent(key, line.textNode(value)));
        getStackTrace(event).ifPresent(trace -> line.put("exception", trace));
        return Stream.of(Json.write(line));
    }

    private static Optional<String> getStackTrace(ILoggingEvent event) {
        return Optional.ofNullable(event.getThrowableProxy()).map(ThrowableProxyUtil::asString);
    }
}
