package dev.fanout.fault;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import dev.fanout.internal.json.Json;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Fetches an item like a {@code get} step, then fails as {@code FAILURE_MODE} specifies for items 7 to 11. */
public final class FaultyHandler implements Handler {
    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public List<?> handle(Task task) throws Exception {
        int n = task.row("n").asInt();
        HttpURLConnection connection = (HttpURLConnection)
                URI.create(System.getenv("SITE") + "/item/" + n).toURL().openConnection();
        connection.setRequestProperty("X-Who", System.getenv("WHO"));
        JsonNode item = Json.getMapper().readTree(connection.getInputStream());
        String failureMode = System.getenv("FAILURE_MODE");
        if (failureMode.equals("halt") && n == 7) {
            Runtime.getRuntime().halt(9);
        } else if (failureMode.equals("mixed") && task.attempt() == 1) {
            switch (n) {
                case 7 -> Thread.sleep(Long.MAX_VALUE);
                case 8 -> new Semaphore(0).acquireUninterruptibly();
                case 9 -> throw new StackOverflowError();
                case 10 -> throw new OutOfMemoryError("Java heap space");
                default -> {}
            }
        } else if (failureMode.equals("uninterruptible") && task.attempt() == 1 && n >= 7 && n <= 11) {
            new Semaphore(0).acquireUninterruptibly();
        }
        return List.of(item);
    }
}
