package dev.fanout.fault;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.util.List;

/** Records each event in the transaction that completes its task. Every tenth event fails once. */
public final class EventHandler implements Handler {
    @Override
    public String name() {
        return "event";
    }

    @Override
    public List<?> handle(Task task) throws IOException {
        JsonNode event = task.row("event");
        if (event.path("number").asInt() % 10 == 0 && task.attempt() == 1) {
            throw new IOException("a transient failure");
        }
        task.onCommit(connection -> {
            try (PreparedStatement statement =
                    connection.prepareStatement("insert into applied_event (number, account) values (?, ?)")) {
                statement.setInt(1, event.path("number").asInt());
                statement.setInt(2, event.path("account").asInt());
                statement.execute();
            }
        });
        return List.of();
    }
}
