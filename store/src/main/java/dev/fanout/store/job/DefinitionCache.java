package dev.fanout.store.job;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.store.jdbc.SqlSession;

/** Caches parsed job definitions, which are immutable. Each process has one for its database. Thread-safe. */
public final class DefinitionCache {
    /** A database failover can issue an id again, so the id alone does not identify a definition. */
    private record CacheKey(long id, int nonce) {}

    private final Cache<CacheKey, JobDefinition> cache =
            Caffeine.newBuilder().maximumSize(500).executor(Runnable::run).build();

    /** Returns the current definition. An unknown {@code job} throws a {@link NotFoundException} with suggestions. */
    public JobDefinition getCurrentDefinition(SqlSession sql, String job) {
        return getDefinition(sql, JobRepository.getCurrentDefinitionId(sql, job));
    }

    public JobDefinition getDefinition(SqlSession sql, long id) {
        return getDefinition(sql, id, DefinitionRepository.getNonce(sql, id));
    }

    public JobDefinition getDefinition(SqlSession sql, long id, int nonce) {
        // The query runs outside the cache's lock, so that an unresponsive connection blocks no other thread.
        CacheKey key = new CacheKey(id, nonce);
        JobDefinition job = cache.getIfPresent(key);
        if (job == null) {
            job = DefinitionRepository.loadDefinition(sql, id);
            cache.put(key, job);
        }
        return job;
    }
}
