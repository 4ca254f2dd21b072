package dev.fanout.producer.internal.run;

import dev.fanout.api.Priority;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.BackfillRepository;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunUpdates;

/**
 * Starts the runs of a backfill. The transaction that ends one run starts the next, so an unfinished backfill always
 * has an active run, and needs no process of its own.
 */
final class BackfillLauncher {
    private BackfillLauncher() {}

    static void startNextRuns(Transaction transaction, String job) {
        BackfillRepository.lockBackfill(transaction, job)
                .filter(backfill -> !backfill.isCancelled())
                .ifPresent(backfill -> {
                    for (BackfillRepository.Window fireTime :
                            BackfillRepository.listStartableTimes(transaction, backfill)) {
                        long runId = RunUpdates.insertRun(
                                transaction,
                                job,
                                backfill.definitionId(),
                                RunCause.BACKFILL,
                                Priority.NORMAL,
                                new RunVariable(fireTime.time(), fireTime.previous(), backfill.params()).toJson());
                        BackfillRepository.attachRun(transaction, job, fireTime.time(), runId);
                    }
                });
    }
}
