package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.RunOptions;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.testsupport.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RunLauncherTest {
    @AutoClose
    private final TestDatabase testDatabase = new TestDatabase();

    @AutoClose
    private final Database database = Database.open(testDatabase.getUrl());

    private final DefinitionCache definitions = new DefinitionCache();
    private final RunLauncher launcher = new RunLauncher(database, definitions);

    private static JobDefinition parseJob(String name) {
        return JobFileParser.parse("job", "name: " + name + "\nsteps: [{each: row, java: absent}]");
    }

    @Test
    void simultaneousManualStartsGiveOneRun() {
        JobDefinition job = parseJob("simultaneous");
        Path file = Path.of("job.yaml");
        new JobRegistry(database, definitions).registerDefinition(job, file);
        for (int iteration = 1; iteration <= 10; iteration++) {
            CountDownLatch ready = new CountDownLatch(6);
            Supplier<Long> startRun = () -> {
                ready.countDown();
                while (ready.getCount() > 0) {
                    Thread.onSpinWait();
                }
                return launcher.startManualRun(job, file, true, RunOptions.create())
                        .id();
            };
            List<CompletableFuture<Long>> starts = Stream.generate(
                            () -> CompletableFuture.supplyAsync(startRun, body -> Threads.start("start", body)))
                    .limit(6)
                    .toList();
            List<Long> ids =
                    starts.stream().map(CompletableFuture::join).distinct().toList();

            assertThat(ids).hasSize(1);
            new RunLifecycleService(database, definitions).cancelRun(ids.get(0));
        }
    }

    @Test
    void failureWhileReadingApplicationRowsLeavesNoRun() {
        new JobRegistry(database, definitions).registerDefinition(parseJob("rows"), null);
        Iterable<Integer> rows =
                () -> IntStream.of(1, 0).mapToObj(divisor -> 1 / divisor).iterator();

        assertThatThrownBy(() -> launcher.startRunFromRows("rows", rows, RunOptions.create()))
                .isInstanceOf(ArithmeticException.class);

        assertThat(new ReportService(database, definitions).findCurrentRun("rows"))
                .isEmpty();
    }
}
