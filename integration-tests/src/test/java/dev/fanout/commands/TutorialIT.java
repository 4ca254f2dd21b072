package dev.fanout.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.cli.demo.SampleSite;
import dev.fanout.fixture.FanoutTestExtension;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the tutorial's job against the sample site. */
class TutorialIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void jobSavesListedStopsAndFailsOnUnknownLine() throws IOException {
        SampleSite site = fixture.closeAfterTest(
                new SampleSite(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), Duration.ZERO));
        String tutorial = Files.readString(FanoutTestExtension.REPOSITORY_ROOT.resolve("docs/tutorial.md"));
        String steps = tutorial.replaceFirst("(?s).*?```yaml\nname: \\S+\n(.*?)```.*", "$1");

        RunSummary run = fixture.runJob(steps.replace(":8099", ":" + site.getPort()));

        assertThat(fixture.listDeadTaskErrors(run)).singleElement().asString().contains("/lines/night: HTTP 404");
        assertThat(fixture.queryRows("select line, count(*) from first_stop group by line order by line"))
                .containsExactly("1|20", "2|20", "3|20");
    }
}
