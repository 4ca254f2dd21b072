package dev.fanout.store.sink;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.SqlStatement;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.jdbc.TransactionSettings;
import dev.fanout.store.run.RunContext;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The keys that jobs with {@code missing} have saved to one table, and the removal of the rows that no run has seen since
 * a run started. Writers share a lock that a removal takes exclusively, so a removal knows every saved key.
 */
public final class SavedKeyTable {
    private static final String LOCK_KEY = "(hashtext('fanout.saved_key'), hashtext(:tableName));";
    private static final String IS_OF_TABLE = "table_name = :tableName and key_columns = :keyColumns";

    /** Precedes an upsert. {@link #bindKeys} binds its parameters. */
    static final String INSERT_KEYS = "select pg_advisory_xact_lock_shared" + LOCK_KEY + """
                insert into fanout.saved_key (table_name, key_columns, job, watermark, keys)
                values (:tableName, :keyColumns, :job, (select max(id) from fanout.run), :keys::text[]);
                """;

    /** The result of a removal.
     *
     *
     * @param retainedCount the missing rows that stay until a later run confirms that they are missing
     * @param totalCount the rows that the job had saved, including those that are now removed
     */
    public record Removal(long removedCount, long retainedCount, long totalCount) {}

    private final TargetTable table;
    private final TargetTable.Relation relation;

    /** Sorted, so that jobs that list the same columns in another order share their keys. */
    private final List<String> keyFields;

    SavedKeyTable(TargetTable table, TargetTable.Relation relation) {
        this.table = table;
        this.relation = relation;
        this.keyFields = table.getSave().key().stream()
                .sorted(Comparator.comparing(field -> table.getColumn(field).name()))
                .toList();
    }

    /**
     * Waits for the writers of the table of {@code step}, and blocks new ones. Returns empty if the table does not
     * exist.
     */
    public static Optional<SavedKeyTable> lockTable(Transaction transaction, Step step) {
        SaveTarget save = requireNonNull(step.save());
        TargetTable table = TargetTable.resolve(transaction, step.withSave(save.withColumns(save.key(), Map.of())));
        if (!table.exists()) {
            return Optional.empty();
        }
        TargetTable.Relation relation = table.loadRelation(transaction);
        transaction
                .createStatement("select pg_advisory_xact_lock" + LOCK_KEY + "set local statement_timeout = 0")
                .bind("tableName", relation.name())
                .execute();
        return Optional.of(new SavedKeyTable(table, relation));
    }

    private SqlStatement bindTable(SqlStatement statement, RunContext run) {
        return statement
                .bind("tableName", relation.name())
                .bind("keyColumns", String.join(", ", table.quoteColumns(keyFields)))
                .bind("job", run.job().name());
    }

    /** A key of several columns is stored as a JSON array. */
    void bindKeys(SqlStatement statement, RunContext run, @Nullable String[][] columnValues) {
        SaveTarget save = table.getSave();
        List<@Nullable String[]> keyValues = keyFields.stream()
                .<@Nullable String[]>map(column -> columnValues[save.columns().indexOf(column)])
                .toList();
        bindTable(statement, run)
                .bind(
                        "keys",
                        keyValues.size() == 1
                                ? keyValues.get(0)
                                : IntStream.range(0, columnValues[0].length)
                                        .mapToObj(row -> {
                                            ArrayNode key = Json.createArray();
                                            keyValues.forEach(values -> key.add(values[row]));
                                            return Json.write(key);
                                        })
                                        .toArray(String[]::new));
    }

    /**
     * Deletes or marks the rows that the job saved before {@code run} started and that nothing has saved since, unless
     * another job with {@code missing} has them. Keys are compared as the table's values too, because two texts can be the
     * same value. Nested loops are disabled, because the planner cannot estimate the arrays.
     *
     * @param needsConfirmation whether a row is removed only if a run that ended before {@code run} started has missed it
     *     too
     */
    public Removal removeMissingRows(Transaction transaction, RunContext run, boolean needsConfirmation) {
        table.requireComplete();
        Optional<String> mark = table.findMarkColumn();
        SqlStatement statement = transaction.createStatement("""
                select set_config('TimeZone', :zone, true); set local enable_nestloop = off; set local enable_seqscan = on;
                with saved as (select unnest(keys) as key, job = :job as is_own, job <> :job or watermark >= :runId as is_current,
                                      :needsConfirmation and (missed_watermark < :runId) is not true as is_unconfirmed
                               from fanout.saved_key where %1$s),
                     known as (select key, bool_or(is_own) as is_own, bool_or(is_current) as is_current,
                                      bool_or(is_current or is_unconfirmed) as is_kept
                               from saved group by key),
                     changed as (%2$s (select key from known where not is_kept) stale
                                 where %3$s and not exists (select from known where is_kept and %4$s) %5$s
                                 returning '%6$s'::text as operation %7$s)
                %8$s select (select count(*) from changed),
                            (select count(*) from %9$s target, (select key from known where is_kept and not is_current) stale
                             where :needsConfirmation and %3$s and not exists (select from known where is_current and %4$s) %5$s),
                            (select count(*) from known where is_own)
                """.formatted(
                IS_OF_TABLE,
                mark.map(column -> "update %s target set %s = now() from".formatted(table.getQuotedName(), column))
                        .orElse("delete from " + table.getQuotedName() + " target using"),
                formatKeyMatch("stale"),
                formatKeyMatch("known"),
                mark.map(column -> "and target." + column + " is null").orElse(""),
                mark.isPresent() ? "mark" : "delete",
                ChangeRecorder.formatReturnedColumns(table, mark.isPresent()),
                ChangeRecorder.formatInsert(table),
                table.getQuotedName()));
        Removal removal = ChangeRecorder.bindFeed(bindTable(statement, run), table, run)
                .bind("zone", run.job().zone().getId())
                .bind("runId", run.id())
                .bind("needsConfirmation", needsConfirmation)
                .queryOne(row -> new Removal(row.getLong(1), row.getLong(2), row.getLong(3)));
        transaction
                .createStatement("set local enable_nestloop to default;" + TransactionSettings.APPLY)
                .execute();
        if (removal.retainedCount() == 0) {
            executeOnExpiredKeys(transaction, run, "delete from fanout.saved_key where %s");
        } else {
            executeOnExpiredKeys(
                    transaction, run, "delete from fanout.saved_key where %s and missed_watermark < :runId");
            compactKeys(transaction, run);
            executeOnExpiredKeys(
                    transaction,
                    run,
                    "update fanout.saved_key set missed_watermark = (select max(id) from fanout.run) where %s and missed_watermark is null");
        }
        return removal;
    }

    /** In {@code template}, {@code %s} is the condition for the keys that the job saved before {@code run} started. */
    private void executeOnExpiredKeys(Transaction transaction, RunContext run, String template) {
        bindTable(
                        transaction.createStatement(
                                template.formatted(IS_OF_TABLE + " and job = :job and watermark < :runId")),
                        run)
                .bind("runId", run.id())
                .execute();
    }

    /** Returns the condition that the row {@code target} has the stored key in {@code alias}. */
    private String formatKeyMatch(String alias) {
        return IntStream.range(0, keyFields.size())
                .mapToObj(index -> "target.%s = (%s)::%s"
                        .formatted(
                                table.quoteColumns(keyFields).get(index),
                                keyFields.size() == 1 ? alias + ".key" : alias + ".key::json ->> " + index,
                                table.getColumn(keyFields.get(index)).type().declaredName()))
                .collect(Collectors.joining(" and "));
    }

    /**
     * Deletes the earlier copies of the keys that have been saved since {@code run} started, so that the storage does
     * not grow with each run. A key stays missed only if all of its copies are.
     */
    public void compactKeys(Transaction transaction, RunContext run) {
        executeOnExpiredKeys(transaction, run, """
                with expired as (delete from fanout.saved_key where %%s returning watermark, missed_watermark, keys),
                     kept as (select key, case when every(missed_watermark is not null) then max(missed_watermark) end as missed_watermark
                              from (select unnest(keys) as key, watermark, missed_watermark from expired
                                    union all
                                    select unnest(keys), watermark, null from fanout.saved_key where %s and job = :job and watermark >= :runId) saved
                              group by key having max(watermark) < :runId)
                insert into fanout.saved_key (table_name, key_columns, job, watermark, missed_watermark, keys)
                select :tableName, :keyColumns, :job, (select max(watermark) from expired), missed_watermark, array_agg(key)
                from (select *, row_number() over () / 10000 as batch_index from kept) numbered group by batch_index, missed_watermark
                """.formatted(IS_OF_TABLE));
    }
}
