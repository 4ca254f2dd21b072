package dev.fanout.store.job;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.store.jdbc.NotFoundException;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads and updates jobs. */
public final class JobRepository {
    /**
     * The job state that workers poll.
     *
     * @param handlers the handlers that the current definition requires
     * @param activeHandlerSets the handlers that the definition of each active run requires
     * @param retryGenerationsByRun the retry generation of each requested run whose tasks may start, by run id
     */
    public record JobStatus(
            String name,
            boolean paused,
            List<String> handlers,
            List<List<String>> activeHandlerSets,
            Map<Long, Long> retryGenerationsByRun) {
        public boolean hasActiveRuns() {
            return !activeHandlerSets.isEmpty();
        }

        /** Returns true if {@code availableHandlers} suffice for the current definition or for an active run. */
        public boolean canRunWith(Set<String> availableHandlers) {
            return availableHandlers.containsAll(handlers)
                    || activeHandlerSets.stream().anyMatch(availableHandlers::containsAll);
        }
    }

    private JobRepository() {}

    /** Stores a definition, makes it its job's current one, and returns its id. Creates the job if it is new. */
    public static long setCurrentDefinition(SqlSession sql, JobDefinition job, JobSource source) {
        long id = DefinitionRepository.insertIfAbsent(sql, job);
        // An unchanged job's row is not updated, so this never blocks on a scheduler that is firing its trigger.
        sql.createStatement("""
                insert into fanout.job (name, definition_id, source_path) select :job, :id, :path
                where not exists (select from fanout.job where name = :job) on conflict do nothing;
                update fanout.job set definition_id = :id, source_path = :path, is_file_removed = false
                where name = :job and (definition_id, source_path, is_file_removed) is distinct from (:id, :path::text, false)
                """)
                .bind("job", job.name())
                .bind("id", id)
                .bind("path", Objects.toString(source.findFile(), null))
                .execute();
        return id;
    }

    /** Sets {@code job} as the current definition of an existing job, and returns the definition's id. */
    public static long updateCurrentDefinition(SqlSession sql, JobDefinition job) {
        long id = DefinitionRepository.insertIfAbsent(sql, job);
        sql.createStatement("update fanout.job set definition_id = :id where name = :job and definition_id <> :id")
                .bind("job", job.name())
                .bind("id", id)
                .execute();
        return id;
    }

    /** An unknown {@code job} throws a {@link NotFoundException} with suggestions. */
    public static long getCurrentDefinitionId(SqlSession sql, String job) {
        return sql.createStatement("select definition_id from fanout.job where name = :job")
                .bind("job", job)
                .queryFirst(row -> row.getLong(1))
                .orElseThrow(() ->
                        new NotFoundException("unknown job " + job + NameSuggester.suggestOrList(job, listNames(sql))));
    }

    /** An unknown {@code job} throws a {@link NotFoundException} with suggestions. */
    public static void requireJob(SqlSession sql, String job) {
        getCurrentDefinitionId(sql, job);
    }

    /** Serializes the transactions that start a manual run of {@code job}. */
    public static void acquireLaunchLock(Transaction transaction, String job) {
        transaction
                .createStatement("select pg_advisory_xact_lock(hashtext('fanout.job'), hashtext(:job))")
                .bind("job", job)
                .execute();
    }

    /** Returns the file from which the current definition was read. */
    public static Optional<Path> findFile(SqlSession sql, String job) {
        return sql.createStatement("select source_path from fanout.job where name = :job and source_path is not null")
                .bind("job", job)
                .queryFirst(row -> Path.of(row.getString(1)));
    }

    /** Returns the file from which the current definition was read, unless a scheduler watches that file. */
    public static Optional<Path> findUnwatchedFile(SqlSession sql, String job) {
        return sql.createStatement("""
                select source_path from fanout.job j
                where name = :job and source_path is not null
                      and not exists (select from fanout.job_source s where s.kind = 'file' and s.name = j.source_path)
                """).bind("job", job).queryFirst(row -> Path.of(row.getString(1)));
    }

    public static List<String> listNames(SqlSession sql) {
        return sql.createStatement("select name from fanout.job order by 1").queryStrings();
    }

    public static void setPaused(SqlSession sql, String job, boolean paused) {
        sql.createStatement(
                        "update fanout.job set paused = :paused, resumed_at = case when paused then now() else resumed_at end where name = :job")
                .bind("job", job)
                .bind("paused", paused)
                .execute();
    }

    public static void markFileRemoved(SqlSession sql, JobSource source) {
        sql.createStatement("update fanout.job set is_file_removed = true where source_path = :path")
                .bind("path", Objects.toString(source.findFile(), null))
                .execute();
    }

    /** Locks the job's row, so that no run of it can be inserted. */
    public static void lockJob(Transaction transaction, String job) {
        transaction
                .createStatement("select from fanout.job where name = :job for update")
                .bind("job", job)
                .execute();
    }

    /** Deletes a job that has no runs, with its definitions and its other state. */
    public static void deleteJob(Transaction transaction, String job) {
        transaction.createStatement("""
                delete from fanout.outbox where job = :job and (topic_id is null or topic_id is not null);
                delete from fanout.offset_reset where job = :job;
                delete from fanout.progress_sample where job = :job;
                delete from fanout.worker_load where job = :job;
                delete from fanout.host_share where job = :job;
                delete from fanout.key_change where job = :job;
                delete from fanout.saved_key where job = :job;
                delete from fanout.auto_column where job = :job;
                delete from fanout.change_batch where job = :job;
                delete from fanout.job_source s using fanout.definition d where d.id = s.definition_id and d.job = :job;
                delete from fanout.job where name = :job;
                delete from fanout.definition where job = :job
                """).bind("job", job).execute();
    }

    public static List<JobStatus> listStatuses(SqlSession sql) {
        return listStatuses(sql, List.of());
    }

    /**
     * Of the active runs it reads only {@code runIds} and one for each definition, so its cost does not grow with their
     * number.
     */
    public static List<JobStatus> listStatuses(SqlSession sql, Collection<Long> runIds) {
        return sql.createStatement("""
                with requested as materialized (
                  select r.* from unnest(:runIds::bigint[]) requested (id),
                    lateral (select id, job, retry_generation, state, failure_reason from fanout.run where id = requested.id offset 0) r
                  where state = 'running' and failure_reason is null)
                select j.name, j.paused, d.handlers, active.ids, active.retry_generations,
                  array(select distinct array_to_json(handlers)::text from fanout.definition used where job = j.name and exists (
                    select from fanout.run where definition_id = used.id and state = 'running' and failure_reason is null offset 0)
                  ) as handler_sets
                from fanout.job j join fanout.definition d on d.id = j.definition_id, lateral (
                  select coalesce(array_agg(id), '{}') as ids, coalesce(array_agg(retry_generation::bigint), '{}') as retry_generations
                  from requested where job = j.name) active
                order by j.name
                """)
                .bind("runIds", SqlSession.toLongArray(runIds))
                .queryList(JobRepository::readStatus);
    }

    private static JobStatus readStatus(ResultSet row) throws SQLException {
        List<Long> runIds = SqlSession.getLongs(row, "ids");
        List<Long> retryGenerations = SqlSession.getLongs(row, "retry_generations");
        return new JobStatus(
                row.getString("name"),
                row.getBoolean("paused"),
                SqlSession.getStrings(row, "handlers"),
                SqlSession.getStrings(row, "handler_sets").stream()
                        .map(handlers -> Json.streamValues(Json.parseStored(handlers))
                                .map(JsonNode::asText)
                                .toList())
                        .toList(),
                IntStream.range(0, runIds.size())
                        .boxed()
                        .collect(Collectors.toMap(runIds::get, retryGenerations::get)));
    }
}
