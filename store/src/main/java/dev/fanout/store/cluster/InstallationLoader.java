package dev.fanout.store.cluster;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Servers;
import dev.fanout.internal.kafka.Installation;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.JobSourceRepository;

/** Loads the installation's identity when a process starts, and records a new topic prefix or a copied database. */
public final class InstallationLoader {
    private InstallationLoader() {}

    public static Installation loadInstallation(Database database, Servers servers) {
        InstallationRepository.StoredInstallation stored = database.query(InstallationRepository::getInstallation);
        return stored.isLocationCurrent()
                        && servers.topicPrefix().stream()
                                .allMatch(stored.installation().topicPrefix()::equals)
                ? stored.installation()
                : database.queryInTransaction(transaction -> updateInstallation(transaction, servers));
    }

    private static Installation updateInstallation(Transaction transaction, Servers servers) {
        InstallationRepository.lockInstallation(transaction);
        InstallationRepository.StoredInstallation stored = InstallationRepository.getInstallation(transaction);
        if (stored.isCopy()) {
            InstallationRepository.detachCopy(transaction);
        }
        String storedPrefix = stored.installation().topicPrefix();
        String prefix = servers.topicPrefix().orElse(storedPrefix);
        if (!prefix.equals(storedPrefix)
                && (JobSourceRepository.hasLiveSource(transaction)
                        || !WorkerRepository.listLiveWorkers(transaction).isEmpty())) {
            throw new BadInputException(
                    "this installation uses the topic prefix " + storedPrefix
                            + " in its running processes; to change --topic-prefix, stop its workers and schedulers, and wait 20 s");
        }
        InstallationRepository.recordLocationAndPrefix(transaction, prefix);
        return InstallationRepository.getInstallation(transaction).installation();
    }
}
