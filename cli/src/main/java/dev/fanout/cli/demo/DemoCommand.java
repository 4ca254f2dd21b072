package dev.fanout.cli.demo;

import dev.fanout.api.RunOptions;
import dev.fanout.cli.command.run.RunProgressMonitor;
import dev.fanout.cli.command.service.ServiceCommand;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.JsonOption;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.option.WebOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.console.WebServer;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.worker.Worker;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "demo", description = "Fetch 1,000 lines × 20 stops from a built-in sample site, on three workers.")
public final class DemoCommand implements Callable<Integer> {
    private static final int WORKER_COUNT = 3;

    @Mixin
    private SampleSiteCommand.DelayOption delay;

    @Mixin
    private JsonOption json;

    @Mixin
    private WebOptions webOptions;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws IOException, InterruptedException {

        webOptions.validateOptions();
        List<Worker> workers = new ArrayList<>();
        try (CommandSession session = servers.openSession(true);
                SampleSite site = startSite();
                WebServer console = webOptions.serveConsole()) {
            session.requireKafkaAndDatabase();
            console.bindMonitoring(session.getRuntime());
            Path file = SampleJob.writeTo(
                    session.isEmbedded()
                            ? servers.getDataDirectory().resolve("demo")
                            : Files.createTempDirectory("fanout-demo"),
                    "http://127.0.0.1:" + site.getPort());
            JobDefinition job = JobFileParser.load(file);
            session.createAdminService().defineJob(job, file);
            session.getRuntime().getTopicAdmin().ensureTopic(job);
            try {
                for (int i = 0; i < WORKER_COUNT; i++) {
                    // An empty environment disables proxies, which could not reach the loopback site.
                    workers.add(Worker.builder(session.getServers())
                            .job(job.name())
                            .environment(Map.of())
                            .start());
                }
                long runId = session.createAdminService().startRun(job, file, true, RunOptions.create());
                Terminal.printStderr(
                        "%d workers of %d threads fetch 20,000 pages; the site is slow, and 1 in 100 fails. The job: %s"
                                .formatted(WORKER_COUNT, Worker.DEFAULT_THREADS, file));
                return printNextSteps(
                        session, new RunProgressMonitor(session, null).awaitRun(runId, json, "demo"), runId);
            } finally {
                ServiceCommand.drainWorkers(workers);
            }
        }
    }

    /** Prefers the default port, which keeps the job definition unchanged so that an interrupted demo resumes. */
    private SampleSite startSite() throws IOException {
        try {
            return new SampleSite(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), SampleSite.DEFAULT_PORT), delay.value);
        } catch (BindException e) {
            return new SampleSite(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), delay.value);
        }
    }

    private int printNextSteps(CommandSession session, int exitCode, long runId) {
        if (exitCode == ExitCodes.OK && !json.isEnabled()) {
            Terminal.printLine("");
            Terminal.printLine("The rows are in the table stop, and they stay. Look at them:");
            Stream.of("sql \"select * from stop order by line, seq limit 5\"", "runs", "tasks " + runId)
                    .forEach(command -> Terminal.printLine("  " + session.formatCommandHint(command)));
            Terminal.OUT.flush();
        }
        return exitCode;
    }
}
