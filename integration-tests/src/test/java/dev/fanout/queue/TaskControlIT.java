package dev.fanout.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Job;
import dev.fanout.api.TaskDetails;
import dev.fanout.cli.Main;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.InvariantChecker;
import dev.fanout.producer.Client;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TaskControlIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String job = fixture.jobName;
    private volatile boolean isFailing = true;

    private Client startFailingQueue(int attemptCount) {
        return fixture.startJob(Job.queue(job, Integer.class)
                .handler((number, task) -> {
                    if (isFailing) {
                        throw new IllegalStateException("attempt " + task.attempt(), new IOException("the cause"));
                    }
                })
                .attempts(attemptCount)
                .backoff(Duration.ZERO));
    }

    @Test
    void historyHasLastTwentyStackTraces() {
        TaskDetails task = fixture.awaitTaskState(startFailingQueue(22).enqueue(job, 1), "dead");

        assertThat(task.failedAttempts())
                .map(TaskDetails.FailedAttempt::attempt)
                .isEqualTo(IntStream.rangeClosed(3, 22).boxed().toList());
        assertThat(task.failedAttempts().get(0).diagnostics())
                .contains("attempt 3", "TaskControlIT.java:", "Caused by: java.io.IOException: the cause");
    }

    @Test
    void historyHasResponseWithoutSecrets() {
        fixture.environment.put("API_KEY", "s3cr3t-value");
        fixture.httpServer.addRoute(
                "/item",
                request -> StubHttpServer.Response.of(400, "bad s3cr3t-value " + "x".repeat(100_000))
                        .withHeader("X-Reason", "quota")
                        .withHeader("Set-Cookie", "session=abc"));

        fixture.runJob("steps: [{each: a, post: 'SITE/item?key=${env.API_KEY}'}]");

        assertThat(fixture.getClient().getTask(1).failedAttempts().get(0).diagnostics())
                .contains("POST http", "HTTP 400", "x-reason: quota", "x".repeat(65_000))
                .doesNotContain("s3cr3t", "abc")
                .hasSizeLessThan(67_000);
    }

    @Test
    void runningTaskShowsProgressAndIsInterruptedByCancel() {
        CompletableFuture<Boolean> wasCancelled = new CompletableFuture<>();
        Client client = fixture.startJob(Job.queue(job, Integer.class)
                .handler((number, task) -> {
                    task.reportProgress(3, 10);
                    try {
                        Thread.sleep(600_000);
                    } catch (InterruptedException e) {
                        wasCancelled.complete(task.isCancelled());
                    }
                })
                .timeout(Duration.ofHours(1)));
        long id = client.enqueue(job, 1);
        assertThat(fixture.awaitTaskState(id, "running").progress()).isEqualTo(new TaskDetails.Progress(3, 10));

        assertThat(client.cancelTask(id)).isTrue();

        assertThat(wasCancelled).succeedsWithin(FanoutTestExtension.TIMEOUT).isEqualTo(true);
        assertThat(client.getTask(id).state()).isEqualTo("cancelled");
        assertThat(client.cancelTask(id)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retryOfOneTaskLeavesOthersDead(boolean hasRunEnded) {
        Client client = startFailingQueue(1);
        List<Long> ids = client.enqueueAll(job, List.of(1, 2));
        fixture.testKit.awaitIdle();
        if (hasRunEnded) {
            fixture.queryRows("update fanout.run set planned_at = now()");
            fixture.awaitRun(1);
        }
        isFailing = false;

        client.retryTask(ids.get(0));
        fixture.testKit.awaitIdle();

        assertThat(ids).map(id -> client.getTask(id).state()).containsExactly("succeeded", "dead");
        assertThat(fixture.queryRows(InvariantChecker.INCONSISTENT_RUNS_QUERY)).isEmpty();
    }

    @Test
    void retryOfQueueRunLeavesCancelledTasks() {
        Client client = startFailingQueue(1);
        long dead = client.enqueue(job, 1);
        long cancelled = client.enqueue(job, 2, EnqueueOptions.create().withDelay(Duration.ofDays(1)));
        client.cancelTask(cancelled);
        fixture.testKit.awaitIdle();
        isFailing = false;

        assertThat(client.retry(1)).isOne();
        fixture.testKit.awaitIdle();

        assertThat(List.of(dead, cancelled))
                .map(id -> client.getTask(id).state())
                .containsExactly("succeeded", "cancelled");
    }

    @Test
    void runWithCancelledTaskDoesNotSucceed() {
        long run = fixture.getClient().start(fixture.writeJob("steps: [{each: a, java: absent}]"));
        fixture.planRun(run);

        fixture.getClient().cancelTask(1);

        assertThat(fixture.awaitRun(run).state()).isEqualTo("failed");
    }

    @Test
    void commandsEnqueueFindRetryAndCancel() {
        startFailingQueue(1);
        String id = fixture.runCommand("enqueue", job, "7", "--key", "a", "--priority", "high")
                .assertSuccess()
                .stdout()
                .strip();
        fixture.testKit.awaitIdle();
        assertThat(fixture.runCommand("task", job, "--key", "a").assertSuccess().stdout())
                .contains("Task " + id, "dead", "high", "Caused by: java.io.IOException");
        assertThat(fixture.runCommand("tasks", "1", "--where", "$payload == 7", "--json")
                        .parseJson()
                        .path("tasks"))
                .hasSize(1);
        isFailing = false;

        fixture.runCommand("retry", "--task", id).assertSuccess();
        fixture.awaitTaskState(Long.parseLong(id), "succeeded");
        fixture.runCommand("cancel", "--task", id).assertFailure(2, "has ended already");
        fixture.runCommand("enqueue", job, "8", "--key", "b", "--delay", "1d").assertSuccess();
        assertThat(fixture.runCommand("tasks", job, "--scheduled").stdout()).contains("{\"payload\":8}");
        assertThat(fixture.runCommand("cancel", job, "--key", "b")
                        .assertSuccess()
                        .stdout())
                .contains("cancelled");
    }

    @Test
    void standardInputIsEnqueuedWholeOrNotAtAll() {
        fixture.getClient()
                .define(Job.queue(job, Integer.class)
                        .handler((number, task) -> {})
                        .build());
        Function<String, ChildProcess.Result> enqueueLines = lines -> fixture.startProcess(Stream.concat(
                                Stream.of(
                                        "sh",
                                        "-c",
                                        "exec \"$@\" <\"$0\"",
                                        fixture.writeFile("lines.jsonl", lines).toString()),
                                ChildProcess.buildJavaCommand(Main.class.getName(), "enqueue", job).stream())
                        .toList())
                .awaitExit();

        enqueueLines.apply("1\n\n{\n").assertFailure(2, "line 3 of standard input");
        assertThat(enqueueLines
                        .apply("\uFEFF1\r\n\r\n2")
                        .assertSuccess()
                        .stdout()
                        .lines())
                .hasSize(2);

        assertThat(fixture.queryRows("select payload from fanout.inbox order by id"))
                .containsExactly("1", "2");
    }
}
