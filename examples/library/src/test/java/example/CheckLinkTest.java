package example;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.fanout.api.GiveUpException;
import dev.fanout.api.Task;
import dev.fanout.api.TestTask;
import org.junit.jupiter.api.Test;

class CheckLinkTest {
    @Test
    void nonHttpUrlThrowsGiveUpException() {
        Task task = TestTask.create().withRow("link", new CheckLink.Link(1, "ftp://example"));

        assertThrows(GiveUpException.class, () -> new CheckLink().handle(task));
    }
}
