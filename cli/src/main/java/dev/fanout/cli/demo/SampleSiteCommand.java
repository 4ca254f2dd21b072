package dev.fanout.cli.demo;

import dev.fanout.api.BadInputException;
import dev.fanout.api.RunOptions;
import dev.fanout.cli.command.service.ServiceCommand;
import dev.fanout.cli.option.CommandSession;
import dev.fanout.cli.option.ServerOptions;
import dev.fanout.cli.output.Terminal;
import dev.fanout.cli.process.ExitCodes;
import dev.fanout.cli.process.ShutdownSignal;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.time.Durations;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "sample-site",
        description = "Serve the slow sample site that the demo and examples/bus-stops.yaml fetch from.")
public final class SampleSiteCommand implements Callable<Integer> {
    static final class DelayOption {
        @Option(
                names = "--sample-delay",
                paramLabel = "TIME",
                description = "How long a page takes on average. Default: 30ms")
        Duration value = Duration.ofMillis(30);
    }

    @Option(names = "--port", paramLabel = "PORT", description = "Default: " + SampleSite.DEFAULT_PORT)
    private int port = SampleSite.DEFAULT_PORT;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "The address to listen on. Default: 127.0.0.1")
    private String bindAddress = "127.0.0.1";

    @Mixin
    private DelayOption delay;

    @Option(
            names = "--start-run",
            paramLabel = "URL",
            description = "Also start the sample job, unless it has an active run. Workers reach the site at this URL.")
    private @Nullable String siteUrl;

    @Mixin
    private ServerOptions servers;

    @Override
    public Integer call() throws IOException, InterruptedException {
        ShutdownSignal.enableGracefulShutdown();
        try (SampleSite site = startSite()) {
            Terminal.printStderr("The sample site is at http://" + bindAddress + ":" + site.getPort()
                    + "/lines/1/stops/1, and takes " + Durations.format(delay.value) + " a page");
            if (siteUrl != null) {
                startRun(SampleJob.createWithoutFiles(siteUrl));
            }
            ShutdownSignal.await();
        }
        return ExitCodes.OK;
    }

    private SampleSite startSite() throws IOException {
        try {
            return new SampleSite(new InetSocketAddress(bindAddress, port), delay.value);
        } catch (SocketException | IllegalArgumentException e) {
            throw new BadInputException("cannot listen on " + bindAddress + ":" + port + ": " + e.getMessage(), e);
        }
    }

    private void startRun(JobDefinition job) throws InterruptedException {
        try (CommandSession session = servers.openSession(false)) {
            ServiceCommand.retryUntilReachable(
                            () -> session.createAdminService().startRun(job, null, true, RunOptions.create()))
                    .ifPresent(run -> Terminal.printStderr("Run " + run + " of " + job.name() + " fetches from it"));
        }
    }
}
