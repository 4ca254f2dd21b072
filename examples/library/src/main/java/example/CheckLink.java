package example;

import dev.fanout.api.GiveUpException;
import dev.fanout.api.Handler;
import dev.fanout.api.RetryAfterException;
import dev.fanout.api.Task;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;

public final class CheckLink implements Handler {
    public record Link(long id, String url) {}

    public record Result(long id, int status) {}

    private final HttpClient http = HttpClient.newHttpClient();

    @Override
    public String name() {
        return "check-link";
    }

    @Override
    public List<Result> handle(Task task) throws IOException, InterruptedException {
        Link link = task.row("link", Link.class);
        if (!link.url().startsWith("http")) {
            throw new GiveUpException("not a web address: " + link.url());
        }
        HttpRequest request = HttpRequest.newBuilder(URI.create(link.url())).build();
        int status = http.send(request, BodyHandlers.discarding()).statusCode();
        if (status == 429) {
            throw new RetryAfterException("asked to slow down", Duration.ofMinutes(1));
        }
        return List.of(new Result(link.id(), status));
    }
}
