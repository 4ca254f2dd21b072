package dev.fanout.cli.option;

import dev.fanout.api.BadInputException;
import dev.fanout.cli.output.LoggingConfigurator;
import dev.fanout.console.WebServer;
import dev.fanout.console.web.Console;
import dev.fanout.console.web.TokenAuthenticator;
import java.net.BindException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The address, port and access token of a command's metrics endpoint and console. */
public final class WebOptions {
    private static final int DEFAULT_PORT = 8080;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            order = 60,
            description =
                    "The port of the console, /metrics and /healthz. Default: 8080 or else a free one; none for a worker.")
    private @Nullable Integer port;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            order = 61,
            description = "The address to listen on. Default: 127.0.0.1")
    private String bindAddress = "127.0.0.1";

    @Option(
            names = "--token",
            paramLabel = "TOKEN",
            order = 62,
            description = "The console's token, best given as FANOUT_TOKEN. Default: a new one, printed as a link.")
    private @Nullable String token;

    @Option(
            names = "--console-url",
            paramLabel = "URL",
            order = 63,
            description = "Where browsers reach the console, for that link. Default: its own address.")
    private @Nullable String consoleUrl;

    /** Rejects invalid options, before any server starts. */
    public void validateOptions() {
        if (port != null && (port < 0 || port > 65_535)) {
            throw new BadInputException("the port must be from 0 to 65535; found " + port);
        }
        Optional.ofNullable(token).ifPresent(TokenAuthenticator::new);
    }

    /** Starts a worker's metrics server, or returns null if --port is not set. */
    public @Nullable WebServer serveMetrics() throws BindException {
        return port == null ? null : startServer(null);
    }

    /** Starts the console and prints its URL. A configured token is never printed. */
    public WebServer serveConsole() throws BindException {
        String secret = Objects.requireNonNullElseGet(token, TokenAuthenticator::generateToken);
        WebServer server = startServer(new Console(new TokenAuthenticator(secret)));
        String baseUrl =
                Objects.requireNonNullElse(consoleUrl, formatServerUrl(server)).replaceFirst("/*$", "/");
        LoggingConfigurator.logNotice("The console is at " + baseUrl + (token == null ? "?token=" + secret : ""));
        return server;
    }

    private WebServer startServer(@Nullable Console console) throws BindException {
        // Not a field: the log level is set after the options have been instantiated.
        Logger log = LoggerFactory.getLogger(WebOptions.class);
        WebServer server;
        try {
            server = new WebServer(bindAddress, Objects.requireNonNullElse(port, DEFAULT_PORT), console);
        } catch (BindException e) {
            if (port != null) {
                throw e;
            }
            server = new WebServer(bindAddress, 0, console);
            log.warn("Port {} is in use; using {}", DEFAULT_PORT, server.getPort());
        }
        log.info("Serving /metrics and /healthz at {}", formatServerUrl(server));
        return server;
    }

    private String formatServerUrl(WebServer server) {
        String host = bindAddress.equals("0.0.0.0") || bindAddress.equals("::")
                ? "127.0.0.1"
                : bindAddress.contains(":") ? "[" + bindAddress + "]" : bindAddress;
        return "http://" + host + ":" + server.getPort();
    }
}
