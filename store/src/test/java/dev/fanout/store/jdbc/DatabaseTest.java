package dev.fanout.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.internal.concurrent.Threads;
import dev.fanout.testsupport.TestDatabase;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DatabaseTest {
    @AutoClose
    private final TestDatabase testDatabase = new TestDatabase();

    @Test
    void requiredChannelBindingRejectsUnencryptedConnection() {
        assertThatThrownBy(() -> Database.open(testDatabase.getUrl() + "&channel_binding=require"))
                .hasMessageContaining("inding");
    }

    @Test
    void concurrentProcessesCreateSchemaOnce() {
        Stream.generate(() -> CompletableFuture.runAsync(
                        () -> Database.open(testDatabase.getUrl()).close(), body -> Threads.start("open", body)))
                .limit(4)
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(testDatabase.countRows("fanout.flyway_schema_history where version = '1'"))
                .isOne();
    }
}
