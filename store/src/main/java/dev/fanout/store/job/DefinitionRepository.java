package dev.fanout.store.job;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.store.jdbc.SqlSession;

/** Stores the text of job definitions, so that workers need no files. */
final class DefinitionRepository {
    private DefinitionRepository() {}

    static int getNonce(SqlSession sql, long id) {
        return sql.createStatement("select nonce from fanout.definition where id = :id")
                .bind("id", id)
                .queryOne(row -> row.getInt(1));
    }

    static JobDefinition loadDefinition(SqlSession sql, long id) {
        return sql.createStatement("select job, text from fanout.definition where id = :id")
                .bind("id", id)
                .queryOne(row -> JobFileParser.parseStored(row.getString("job"), row.getString("text")));
    }

    /** Returns the definition's id. */
    static long insertIfAbsent(SqlSession sql, JobDefinition job) {
        return sql.createStatement("""
                insert into fanout.definition (job, text, handlers, queue_step) values (:job, :text, :handlers, :queueStep)
                on conflict do nothing;
                select id from fanout.definition where job = :job and md5(text) = md5(:text)
                """)
                .bind("job", job.name())
                .bind("text", job.text())
                .bind("queueStep", job.isQueue() ? job.steps().getFirstStep().name() : null)
                .bind("handlers", job.listHandlerNames())
                .queryLong();
    }
}
