package dev.fanout.cli.output;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.spi.ContextAwareBase;
import dev.fanout.embedded.EmbeddedCluster;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs go to standard error, one line each. Library loggers are off, because Fanout reports their failures itself. At
 * debug level they log at INFO, never lower, because their wire-level logs contain secrets.
 */
public final class LoggingConfigurator extends ContextAwareBase implements Configurator {
    /** The system property for the level of Fanout's own logs. */
    public static final String LEVEL_PROPERTY = "fanout.log.level";

    /** The system property that makes each line a JSON object. */
    public static final String JSON_PROPERTY = "fanout.log.json";

    private static final String NOTICE_LOGGER = "dev.fanout.notice";

    /** Prints {@code line} regardless of the log level: as plain text, or as a log event if the log format is JSON. */
    public static void logNotice(String line) {
        if (Boolean.getBoolean(JSON_PROPERTY)) {
            LoggerFactory.getLogger(NOTICE_LOGGER).info("{}", line);
        } else {
            Terminal.printStderr(line);
        }
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        Level level = Level.toLevel(System.getProperty(LEVEL_PROPERTY), Level.WARN);
        boolean isJson = Boolean.getBoolean(JSON_PROPERTY);
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                (isJson ? LogLayout.formatJson(event) : LogLayout.formatText(event)).forEach(Terminal::printStderr);
            }
        };
        appender.setContext(context);
        appender.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
        // The root stays at Fanout's level for the sake of handlers, whose packages are not known here.
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(level == Level.DEBUG ? Level.INFO : level);
        context.getLogger("dev.fanout").setLevel(level);
        context.getLogger(NOTICE_LOGGER).setLevel(Level.INFO);
        Level libraryLevel = Level.toLevel(
                System.getProperty(EmbeddedCluster.LIBRARY_LOG_LEVEL_PROPERTY),
                level == Level.DEBUG ? Level.INFO : Level.OFF);
        for (String library : List.of(
                "org.apache", "kafka", "com.zaxxer", "fanout.shaded", "org.eclipse", "io.javalin", "io.micrometer")) {
            context.getLogger(library).setLevel(libraryLevel);
        }
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
