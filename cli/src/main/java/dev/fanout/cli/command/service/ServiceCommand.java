package dev.fanout.cli.command.service;

import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.WebOptions;
import dev.fanout.cli.output.LoggingConfigurator;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.console.WebServer;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.concurrent.TaskTimeouts;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.Scheduler;
import dev.fanout.worker.Worker;
import java.net.BindException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Mixin;

/** A long-running command. It waits until its servers are reachable, and stops its components in order. */
public abstract class ServiceCommand implements Callable<Integer> {
    @Mixin
    private WebOptions webOptions;

    @Mixin
    private ServerOptions servers;

    private final List<Worker> workers = new ArrayList<>();
    private @Nullable Scheduler scheduler;
    private @Nullable WebServer webServer;
    private volatile int exitCode = ExitCodes.OK;

    /** Rejects invalid options, before any server starts. */
    abstract void validateOptions();

    abstract boolean hasScheduler();

    /** Starts the workers and the scheduler, with {@link #startComponent}. */
    abstract void startComponents(Servers targetServers) throws InterruptedException;

    @Override
    public Integer call() throws InterruptedException, BindException {
        validateOptions();
        webOptions.validateOptions();
        try (CommandSession session = servers.openSession(true)) {
            ShutdownSignal.enableGracefulShutdown();
            try {
                webServer = hasScheduler() ? webOptions.serveConsole() : webOptions.serveMetrics();
                if (retryUntilReachable(() -> {
                            session.requireKafkaAndDatabase();
                            return session;
                        })
                        .isPresent()) {
                    startComponents(session.getServers());
                    registerWithWebServer(session);
                    ShutdownSignal.await();
                }
            } finally {
                drainWorkers(workers);
                Optional.ofNullable(scheduler).ifPresent(Scheduler::close);
                Optional.ofNullable(webServer).ifPresent(WebServer::close);
            }
        }
        getLogger().info("Stopped");
        return exitCode;
    }

    void startComponent(Worker.Builder builder) throws InterruptedException {
        retryUntilReachable(builder::start).ifPresent(worker -> {
            workers.add(worker);
            worker.failure().thenRun(() -> {
                exitCode = ExitCodes.FAILED;
                ShutdownSignal.requestShutdown();
            });
            getLogger()
                    .info(
                            "Worker {} is up, with {} threads",
                            worker.name(),
                            worker.status().threads());
        });
    }

    void startComponent(Scheduler.Builder builder) throws InterruptedException {
        scheduler = retryUntilReachable(builder::start).orElse(null);
        if (scheduler != null) {
            getLogger().info("The scheduler is up");
        }
    }

    private void registerWithWebServer(CommandSession session) {
        if (webServer != null) {
            workers.forEach(webServer::bindMonitoring);
            webServer.bindMonitoring(session.getRuntime());
        }
    }

    /** Retries {@code operation} until the servers are reachable. Returns empty if shutdown is requested first. */
    public static <T> Optional<T> retryUntilReachable(Supplier<T> operation) throws InterruptedException {
        String lastMessage = "";
        do {
            try {
                return Optional.of(operation.get());
            } catch (UnreachableException e) {
                if (!lastMessage.equals(e.getMessage())) {
                    lastMessage = String.valueOf(e.getMessage());
                    getLogger().warn("Waiting: {}", lastMessage);
                }
            }
        } while (!ShutdownSignal.await(Duration.ofSeconds(1)));
        return Optional.empty();
    }

    /** Closes {@code workers} concurrently, so that none is assigned the tasks of another that is shutting down. */
    public static void drainWorkers(List<Worker> workers) {
        int runningTaskCount =
                workers.stream().mapToInt(worker -> worker.status().running()).sum();
        if (runningTaskCount > 0 && ShutdownSignal.isRequested()) {
            LoggingConfigurator.logNotice(
                    "Finishing " + ValueFormatter.formatCount(runningTaskCount, "running task") + "…");
        }
        workers.stream()
                .map(worker -> Threads.start("closer", worker::close))
                .toList()
                .forEach(closeThread -> Threads.join(closeThread, TaskTimeouts.MAX_DRAIN_TIME));
    }

    /** Not a static field, because the log level is set after the command is instantiated. */
    public static Logger getLogger() {
        return LoggerFactory.getLogger(ServiceCommand.class);
    }
}
