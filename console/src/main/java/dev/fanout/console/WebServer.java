package dev.fanout.console;

import dev.fanout.console.metrics.ServerHealthCheck;
import dev.fanout.console.web.Console;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.lag.LagCalculator;
import dev.fanout.producer.internal.metrics.JobMetrics;
import dev.fanout.producer.internal.runtime.ProducerRuntime;
import dev.fanout.worker.Worker;
import dev.fanout.worker.internal.metrics.WorkerMetrics;
import io.javalin.Javalin;
import io.javalin.util.JavalinBindException;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.BindException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Serves {@code /metrics} and {@code /healthz} and, in a scheduler process, the console. */
public final class WebServer implements AutoCloseable {
    private static final int MAX_THREADS = 16;
    private static final long MAX_REQUEST_BYTES = 4 << 20;

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    private final Semaphore refreshPermit = new Semaphore(1);
    private final Javalin server;
    private final @Nullable Console console;
    private volatile Runnable beforeScrape = () -> {};
    private volatile Supplier<List<String>> healthErrorSupplier = () -> List.of("starting");

    /** Throws a {@link BindException} if {@code host} and {@code port} cannot be bound. */
    public WebServer(String host, int port, @Nullable Console console) throws BindException {
        this.console = console;
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new ProcessorMetrics())
                .forEach(meters -> meters.bindTo(registry));
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.http.maxRequestSize = MAX_REQUEST_BYTES;
            config.jetty.threadPool = new QueuedThreadPool(MAX_THREADS, 2);
            if (console != null) {
                console.registerRoutes(config.routes);
            }
            config.routes.get(
                    "/metrics",
                    request -> request.contentType("text/plain; version=0.0.4; charset=utf-8")
                            .result(scrapeMetrics()));
            config.routes.get("/healthz", request -> {
                List<String> errors = healthErrorSupplier.get();
                request.status(errors.isEmpty() ? 200 : 503)
                        .result((errors.isEmpty() ? "ok" : String.join("\n", errors)) + "\n");
            });
        });
        try {
            server.start(host, port);
        } catch (JavalinBindException e) {
            throw new BindException(
                    "cannot listen on " + host + ":" + port + ": it is in use, or not an address of this machine");
        }
    }

    public int getPort() {
        return server.port();
    }

    /** Enables the PostgreSQL and Kafka health checks and, if there is a console, the metrics of every job. */
    public void bindMonitoring(ProducerRuntime runtime) {
        ReportService reportService = runtime.createReportService();
        LagCalculator lagCalculator = runtime.createLagCalculator();
        boolean includeJobMetrics = console != null;
        if (console != null) {
            console.initializeContext(
                    runtime.createAdminService(LoggerFactory.getLogger(Console.class)::info),
                    reportService,
                    lagCalculator);
        }
        ServerHealthCheck healthCheck = new ServerHealthCheck(
                reportService, runtime.getTopicAdmin(), registry, includeJobMetrics ? "scheduler" : "worker");
        JobMetrics jobMetrics = new JobMetrics(reportService, lagCalculator, registry);
        healthErrorSupplier = healthCheck::listErrors;
        beforeScrape = () -> jobMetrics.refreshGauges(healthCheck.listErrors().isEmpty() && includeJobMetrics);
    }

    public void bindMonitoring(Worker worker) {
        WorkerMetrics.registerMeters(worker, registry);
    }

    /** While one scrape refreshes the metrics, concurrent scrapes return the previous values without blocking. */
    private String scrapeMetrics() {
        if (refreshPermit.tryAcquire()) {
            try {
                beforeScrape.run();
            } finally {
                refreshPermit.release();
            }
        }
        return registry.scrape();
    }

    @Override
    public void close() {
        server.stop();
    }
}
