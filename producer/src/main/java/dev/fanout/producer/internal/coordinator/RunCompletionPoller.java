package dev.fanout.producer.internal.coordinator;

import dev.fanout.api.RunSummary;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.Backoff;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.outbox.ChangeFeedRepository;
import dev.fanout.store.report.RunQueries;
import dev.fanout.store.run.RunRepository;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Polls a run and then its hook until both have ended, and their changes are published. Not thread-safe. */
public final class RunCompletionPoller {
    private final Database database;

    private final Backoff pollBackoff = new Backoff(Duration.ofMillis(5), Duration.ofMillis(100));
    private RunSummary run;
    private @Nullable RunSummary hook;
    private @Nullable String outageMessage;

    public RunCompletionPoller(Database database, long id) {
        this.database = database;
        this.run = database.query(sql -> RunRepository.getRun(sql, id));
    }

    /** Sleeps for the backoff interval, polls once, and returns true if the run and its hook have ended. */
    public boolean pollCompletion() throws InterruptedException {
        Thread.sleep(pollBackoff.getNextDelay().toMillis());
        try {
            RunSummary latest = database.query(sql -> RunRepository.getRun(sql, run.id()));
            hook = latest.hasEnded()
                    ? database.query(sql -> RunQueries.findHookRun(sql, latest)).orElse(null)
                    : null;
            run = latest;
            outageMessage = null;
            return run.hasEnded() && (hook == null || hook.hasEnded()) && areChangesPublished();
        } catch (UnreachableException e) {
            outageMessage = e.getMessage();
            return false;
        }
    }

    private boolean areChangesPublished() {
        List<Long> runIds = Stream.concat(Stream.of(run), getHook().stream())
                .filter(ended -> !ended.tables().isEmpty())
                .map(RunSummary::id)
                .toList();
        Optional<ChangeFeedRepository.Backlog> backlog = runIds.isEmpty()
                ? Optional.empty()
                : database.query(sql -> ChangeFeedRepository.findBacklog(sql, run.job(), runIds));
        outageMessage = backlog.filter(waiting -> waiting.error() != null)
                .map(ChangeFeedRepository.Backlog::describeWait)
                .orElse(null);
        return backlog.isEmpty();
    }

    public RunSummary getRun() {
        return run;
    }

    public Optional<RunSummary> getHook() {
        return Optional.ofNullable(hook);
    }

    /** Returns the error message of the last poll, or empty if it succeeded. */
    public Optional<String> getOutageMessage() {
        return Optional.ofNullable(outageMessage);
    }
}
