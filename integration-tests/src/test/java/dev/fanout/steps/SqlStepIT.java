package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.embedded.Ports;
import dev.fanout.fixture.FanoutTestExtension;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The boundary around {@code sql} steps. */
class SqlStepIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private RunSummary runAfterTask(String statement) {
        fixture.httpServer.addDelayedRoute("/item", 0);
        return fixture.runJob(
                "attempts: 2\nbackoff: 1ms\nsteps:\n- {each: item, get: SITE/item/1}\n- each: row\n  sql: |\n    "
                        + statement);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            do $$ begin commit; end $$                                  | invalid transaction termination
            do $$ begin raise 'down' using errcode = '08001'; end $$    | down
            select set_config('transaction_read_only', 'on', true)      | cannot make the transaction read-only
            set datestyle = 'German'                                    | cannot change DateStyle
            select ${item.x // "03.04.2024"}::date                      | parse_date
            """)
    void errorFailsOnlyItsTask(String statement, String message) {
        assertThat(fixture.listDeadTaskErrors(runAfterTask(statement)))
                .singleElement()
                .asString()
                .contains("step row", message);
    }

    @Test
    void unreachableForeignServerFailsOnlyItsTask() throws IOException {
        fixture.queryRows("""
                create extension postgres_fdw;
                create server remote foreign data wrapper postgres_fdw options (host '127.0.0.1', port '%d');
                create user mapping for current_user server remote;
                create foreign table remote_item (id integer) server remote
                """.formatted(Ports.findFreePort()));

        RunSummary run = runAfterTask("select id from remote_item");

        assertThat(fixture.listDeadTaskErrors(run))
                .singleElement()
                .asString()
                .contains("could not connect to server \"remote\"");
    }
}
