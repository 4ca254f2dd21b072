package dev.fanout.dsl.model;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.content.ContentReader;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.internal.text.Strings;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a step's rows come from. */
public sealed interface StepSource {
    /** {@code list:} with a YAML list. */
    record Items(ValueTemplate.Items items) implements StepSource {}

    /** {@code list:} with an expression. */
    record Computed(Expression expression) implements StepSource {}

    record Range(
            ValueTemplate from, ValueTemplate to, @Nullable ValueTemplate by) implements StepSource {}

    /** {@code queue: true}. Each enqueued payload is one row, and becomes one task of the next step. */
    record Queue() implements StepSource {}

    record File(String name, ContentReader reader) implements StepSource {}

    /** One or more statements. The rows are those of the last one that returns any. */
    record Sql(List<SqlStatement> statements) implements StepSource {
        /** Throws a {@link BadInputException} if a statement would end or alter the transaction that runs the step. */
        public void requireNoTransactionControl() {
            for (SqlStatement statement : statements) {
                if (statement.isTransactionControl()) {
                    throw new BadInputException(
                            "`" + Strings.abbreviate(statement.text(), 40)
                                    + "` is not allowed: the step runs inside a transaction and a session that Fanout controls; remove the statement");
                }
            }
        }
    }

    /** A statement in JDBC's syntax, with a {@code ?} for each parameter. */
    record SqlStatement(String text, List<Template> parameters, boolean isTransactionControl) {}

    record Java(String handler, StepConditions conditions) implements StepSource {}

    record Request(
            String method,
            Template url,
            ValueTemplate.Members query,
            ValueTemplate.Members headers,
            @Nullable ValueTemplate json,
            ValueTemplate.@Nullable Members form,
            @Nullable Paging paging,
            ContentReader reader,
            StepConditions conditions)
            implements StepSource {
        public Request withHeadersAndForm(ValueTemplate.Members newHeaders, ValueTemplate.Members newForm) {
            return new Request(method, url, query, newHeaders, json, newForm, paging, reader, conditions);
        }

        /** Returns the URL templates that the job file declares for this request: its own and the first page's. */
        public Stream<Template> listUrls() {
            return Stream.concat(Stream.of(url), findFirstPageUrl().stream());
        }

        /** Returns the first page's URL template, if the request URL starts with {@code $page}. */
        public Optional<Template> findFirstPageUrl() {
            return paging != null && url.startsWithPage() && paging.first() instanceof ValueTemplate.Text first
                    ? Optional.of(first.template())
                    : Optional.empty();
        }
    }

    record Paging(ValueTemplate first, Expression next, int maxPages) {}
}
