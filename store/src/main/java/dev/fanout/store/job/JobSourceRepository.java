package dev.fanout.store.job;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.text.Strings;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The sources that schedulers have loaded, each with its last valid definition and its current load error. */
public final class JobSourceRepository {
    /** A source that has a definition of a job, and whether that definition has the text that it was compared with. */
    public record Owner(JobSource source, boolean hasSameText) {}

    /** A condition on {@code fanout.job_source s} that is true while a scheduler renews the source. */
    public static final String IS_LIVE = "s.heartbeat_at > now() - interval '20s'";

    private JobSourceRepository() {}

    /**
     * Renews the heartbeats of a scheduler's sources, except those for which another scheduler has stored another
     * definition. Returns the valid sources whose job is missing, or has a current source that is no longer live.
     *
     * @param definitionIdsBySource the definition that the scheduler has loaded, or empty for a source with a load
     *     error
     */
    public static List<JobSource> renewSources(SqlSession sql, Map<JobSource, Optional<Long>> definitionIdsBySource) {
        return sql.createStatement("""
                update fanout.job_source s set heartbeat_at = now()
                where (kind, name) in (select kind, name
                                       from %1$s join fanout.job_source stored using (kind, name)
                                       where own.definition_id is null or own.definition_id = stored.definition_id
                                       for update of stored skip locked);
                select own.kind, own.name
                from %1$s left join fanout.definition d on d.id = own.definition_id left join fanout.job j on j.name = d.job
                where own.definition_id is not null
                      and not exists (select from fanout.job_source s
                                      join fanout.definition loaded on loaded.id = s.definition_id
                                      where loaded.job = j.name and s.name = coalesce(j.source_path, j.name) and %2$s)
                """.formatted(
                                "unnest(:kinds::text[], :names::text[], :definitionIds::bigint[]) own (kind, name, definition_id)",
                                IS_LIVE))
                .bind(
                        "kinds",
                        definitionIdsBySource.keySet().stream()
                                .map(JobSourceRepository::getKind)
                                .toList())
                .bind(
                        "names",
                        definitionIdsBySource.keySet().stream()
                                .map(JobSourceRepository::getName)
                                .toList())
                .bind(
                        "definitionIds",
                        definitionIdsBySource.values().stream()
                                .map(id -> id.orElse(null))
                                .toArray(Long[]::new))
                .queryList(JobSourceRepository::readSource);
    }

    public static void recordLoaded(SqlSession sql, JobSource source, long definitionId) {
        bindSource(sql.createStatement("""
                insert into fanout.job_source (kind, name, definition_id) values (:kind, :name, :definitionId)
                on conflict (kind, name) do update set definition_id = excluded.definition_id, error = null, heartbeat_at = now()
                """), source)
                .bind("definitionId", definitionId)
                .execute();
    }

    /** Records the load error of {@code source}. Its last valid definition stays in use. */
    public static void recordLoadError(SqlSession sql, JobSource source, String error) {
        bindSource(sql.createStatement("""
                insert into fanout.job_source (kind, name, error) values (:kind, :name, :error)
                on conflict (kind, name) do update set error = excluded.error
                """), source)
                .bind("error", Strings.sanitizeForPostgres(error))
                .execute();
    }

    public static void deleteSource(SqlSession sql, JobSource source) {
        bindSource(sql.createStatement("delete from fanout.job_source where kind = :kind and name = :name"), source)
                .execute();
    }

    /** Deletes the sources of {@code job} other than {@code source}. */
    public static void deleteOtherSources(SqlSession sql, String job, JobSource source) {
        bindSource(sql.createStatement("""
                delete from fanout.job_source s using fanout.definition d
                where d.id = s.definition_id and d.job = :job and (s.kind, s.name) <> (:kind, :name)
                """), source).bind("job", job).execute();
    }

    /** Maps each recorded file in {@code directory} to the job name of its last valid definition, or "" if none. */
    public static Map<Path, String> listJobNamesByFile(SqlSession sql, Path directory) {
        return sql
                .createStatement("""
                select s.name, coalesce(d.job, '') as job
                from fanout.job_source s left join fanout.definition d on d.id = s.definition_id
                where s.kind = 'file' and starts_with(s.name, :directory)
                """)
                .bind("directory", directory.toString())
                .queryList(row -> Map.entry(Path.of(row.getString("name")), row.getString("job")))
                .stream()
                .filter(file -> directory.equals(file.getKey().getParent()))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Returns the schedulers' sources of a job, files first, and the application that has defined it, if any. */
    public static List<Owner> listOwners(SqlSession sql, JobDefinition job) {
        return sql.createStatement("""
                select s.kind, s.name, d.text = :text as has_same_text
                from fanout.job_source s join fanout.definition d on d.id = s.definition_id where d.job = :job
                union all
                select 'application', j.name, d.text = :text
                from fanout.job j join fanout.definition d on d.id = j.definition_id where j.name = :job and j.source_path is null
                order by kind desc, name
                """)
                .bind("job", job.name())
                .bind("text", job.text())
                .queryList(row -> new Owner(readSource(row), row.getBoolean("has_same_text")));
    }

    /** Returns a source from which a running scheduler has loaded {@code job}. */
    public static Optional<JobSource> findLiveSource(SqlSession sql, String job) {
        return sql.createStatement("""
                select s.kind, s.name from fanout.job_source s join fanout.definition d on d.id = s.definition_id
                where d.job = :job and %s
                """.formatted(IS_LIVE)).bind("job", job).queryFirst(JobSourceRepository::readSource);
    }

    static JobSource readSource(ResultSet row) throws SQLException {
        String name = row.getString("name");
        return row.getString("kind").equals("file")
                ? new JobSource.File(Path.of(name))
                : new JobSource.Application(name);
    }

    private static SqlStatement bindSource(SqlStatement statement, JobSource source) {
        return statement.bind("kind", getKind(source)).bind("name", getName(source));
    }

    private static String getKind(JobSource source) {
        return source instanceof JobSource.Application ? "application" : "file";
    }

    private static String getName(JobSource source) {
        return source instanceof JobSource.Application application
                ? application.job()
                : String.valueOf(source.findFile());
    }

    public static boolean hasLiveSource(SqlSession sql) {
        return sql.createStatement("select exists (select from fanout.job_source s where " + IS_LIVE + ")")
                .queryBoolean();
    }
}
