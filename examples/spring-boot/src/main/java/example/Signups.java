package example;

import dev.fanout.api.EnqueueOptions;
import dev.fanout.spring.Fanout;
import java.time.Duration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Signups {
    private final JdbcTemplate jdbc;
    private final Fanout fanout;

    Signups(JdbcTemplate jdbc, Fanout fanout) {
        this.jdbc = jdbc;
        this.fanout = fanout;
    }

    @Transactional
    public void signUp(String email) {
        fanout.enqueue("mail", new Mail(email, "Welcome"));
        fanout.enqueue(
                "mail",
                new Mail(email, "Confirm your address"),
                EnqueueOptions.create().withKey("reminder " + email).withDelay(Duration.ofDays(3)));
        // If this fails, neither mail is sent.
        jdbc.update("insert into account (email) values (?)", email);
    }

    @Transactional
    public void confirm(String email) {
        jdbc.update("update account set is_confirmed = true where email = ?", email);
        fanout.cancelTask("mail", "reminder " + email);
    }
}
