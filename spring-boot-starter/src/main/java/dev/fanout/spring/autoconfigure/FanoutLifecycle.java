package dev.fanout.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Handler;
import dev.fanout.api.Job;
import dev.fanout.api.PayloadCodec;
import dev.fanout.api.Servers;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.Client;
import dev.fanout.producer.Scheduler;
import dev.fanout.spring.transaction.TransactionBridge;
import dev.fanout.worker.Worker;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.io.Resource;

/**
 * Defines the application's jobs when its beans exist. It starts the scheduler and the worker in the last phase, so
 * they also stop first, while every bean still works.
 */
final class FanoutLifecycle implements SmartInitializingSingleton, SmartLifecycle {
    private final FanoutProperties properties;
    private final ConfigurableApplicationContext context;
    private final Client client;
    private final Scheduler.Builder schedulerBuilder;
    private final Worker.Builder workerBuilder;
    private final Deque<Runnable> stopActions = new ArrayDeque<>();
    private volatile boolean isRunning;
    private volatile @Nullable String failureReason;

    FanoutLifecycle(
            FanoutProperties properties, Servers servers, Client client, ConfigurableApplicationContext context) {
        this.properties = properties;
        this.context = context;
        this.client = client;
        schedulerBuilder = Scheduler.builder(servers).keepRuns(properties.keepRuns());
        workerBuilder =
                Worker.builder(servers).threads(properties.threads()).maxPollRecords(properties.maxPollRecords());
    }

    @Override
    public void afterSingletonsInstantiated() {
        List<Job<?>> jobs = new ArrayList<>(AnnotatedJobFinder.findJobs(context.getBeanFactory()));
        context.getBeanProvider(Job.class).forEach(jobs::add);
        List<Handler> handlers =
                new ArrayList<>(context.getBeansOfType(Handler.class).values());
        Set<String> names = new HashSet<>();
        PayloadCodec codec = context.getBean(PayloadCodec.class);
        jobs.replaceAll(job -> job.withCodec(codec));
        for (Job<?> job : jobs) {
            if (!names.add(job.name())) {
                throw new BadInputException("two beans or methods define the job " + job.name());
            }
            schedulerBuilder.job(job);
            handlers.addAll(job.handlers());
        }
        List<String> jobFiles = readJobFiles();
        jobFiles.forEach(schedulerBuilder::job);
        TransactionBridge transactions = new TransactionBridge(context.getBean(DataSource.class));
        ObservationRegistry observations =
                context.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP);
        handlers.forEach(handler -> workerBuilder.handler(new SpringHandler(handler, transactions, observations)));
        // A request can enqueue before the scheduler has started.
        jobs.forEach(client::define);
        jobFiles.forEach(client::define);
    }

    private List<String> readJobFiles() {
        List<String> texts = new ArrayList<>();
        try {
            for (String pattern : properties.jobFiles()) {
                for (Resource file : context.getResources(pattern)) {
                    texts.add(JobFileParser.parse(String.valueOf(file.getFilename()), file.getContentAsString(UTF_8))
                            .text());
                }
            }
        } catch (IOException e) {
            throw new BadInputException("fanout.job-files cannot be read: " + e.getMessage(), e);
        }
        return texts;
    }

    @Override
    public synchronized void start() {
        try {
            Optional<FanoutMeters> meters = Optional.ofNullable(
                    context.getBeanProvider(FanoutMeters.class).getIfAvailable());
            if (properties.runScheduler()) {
                stopActions.push(schedulerBuilder.start()::close);
                meters.ifPresent(binder -> stopActions.push(binder.bindJobs()));
            }
            if (properties.runWorker()) {
                Worker worker = workerBuilder.start();
                stopActions.push(worker::close);
                worker.failure().thenAccept(reason -> failureReason = reason);
                meters.ifPresent(binder -> binder.bindWorker(worker));
                keepJvmAlive();
            }
            isRunning = true;
        } catch (RuntimeException e) {
            stop();
            throw e;
        }
    }

    /** Fanout's threads are daemon threads, so an application without a web server would otherwise exit at once. */
    private void keepJvmAlive() {
        Semaphore stopSignal = new Semaphore(0);
        Thread thread = new Thread(stopSignal::acquireUninterruptibly, "fanout-keep-alive");
        thread.setDaemon(false);
        thread.start();
        stopActions.addLast(stopSignal::release);
    }

    /** Blocks until the outcomes of the running tasks are stored. */
    @Override
    public synchronized void stop() {
        isRunning = false;
        while (!stopActions.isEmpty()) {
            stopActions.pop().run();
        }
    }

    @Override
    public boolean isRunning() {
        return isRunning;
    }

    /** Returns why the worker has stopped, or empty if it has not failed. */
    Optional<String> findFailureReason() {
        return Optional.ofNullable(failureReason);
    }
}
