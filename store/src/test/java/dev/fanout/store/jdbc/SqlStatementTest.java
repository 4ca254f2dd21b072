package dev.fanout.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.testsupport.TestDatabase;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlStatementTest {
    @AutoClose
    private final TestDatabase testDatabase = new TestDatabase();

    @AutoClose
    private final Database database = Database.open(testDatabase.getUrl());

    @Test
    void repeatedParameterIsBoundAtEachOccurrence() {
        long result = database.query(sql -> sql.createStatement("select :a::bigint * 100 + :ab * 10 + :a")
                .bind("ab", 2)
                .bind("a", 1)
                .queryLong());

        assertThat(result).isEqualTo(121);
    }

    @Test
    void colonInLiteralOrQuotedIdentifierIsText() {
        String result = database.query(sql -> sql.createStatement("select 'it''s :a $1 \\' || :b as \":c\"")
                .bind("b", ":a")
                .queryOne(row -> row.getString(":c")));

        assertThat(result).isEqualTo("it's :a $1 \\:a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"select 1", "select :a, :b"})
    void missingOrUnusedParameterIsRejected(String text) {
        assertThatThrownBy(() -> database.execute(
                        sql -> sql.createStatement(text).bind("a", 1).execute()))
                .hasMessageContaining("but [a] are bound");
    }
}
