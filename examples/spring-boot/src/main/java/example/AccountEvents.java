package example;

import dev.fanout.api.Job;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/** Applies each account's events in order and exactly once. Different accounts proceed in parallel. */
@Configuration
class AccountEvents {
    record Event(String account, String name) {}

    @Bean
    Job<Event> accountEventsJob(JdbcTemplate jdbc) {
        return Job.queue("account-events", Event.class)
                .handler((event, task) -> task.onCommit(connection -> jdbc.update(
                        "insert into account_event (account, name) values (?, ?)", event.account(), event.name())))
                .concurrencyPerKey(1, Event::account)
                .build();
    }
}
