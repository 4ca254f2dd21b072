package example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoMoreInteractions;
import static org.mockito.Mockito.when;

import dev.fanout.spring.Fanout;
import dev.fanout.testkit.FanoutTestKit;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

@SpringBootTest
@DirtiesContext
class ApplicationTest {
    @RegisterExtension
    static final FanoutTestKit TEST_KIT = new FanoutTestKit();

    @DynamicPropertySource
    static void useEmbeddedServers(DynamicPropertyRegistry registry) {
        TEST_KIT.registerSpringProperties(registry::add);
    }

    @MockitoSpyBean
    private Mailer mailer;

    @MockitoBean
    private TransitApi transitApi;

    @Autowired
    private Signups signups;

    @Autowired
    private Fanout fanout;

    @Autowired
    private JdbcTemplate jdbc;

    @Test
    void reminderIsSentOnlyToUnconfirmedAccount() {
        signups.signUp("a@example.com");
        signups.signUp("b@example.com");
        signups.confirm("a@example.com");
        TEST_KIT.awaitIdle();
        verify(mailer).send(new Mail("a@example.com", "Welcome"));
        verify(mailer).send(new Mail("b@example.com", "Welcome"));
        verifyNoMoreInteractions(mailer);

        TEST_KIT.makeScheduledTasksDue();
        TEST_KIT.awaitIdle();

        verify(mailer).send(new Mail("b@example.com", "Confirm your address"));
        verifyNoMoreInteractions(mailer);
    }

    @Test
    void failedSignupSendsNoMail() {
        jdbc.update("insert into account values ('taken@example.com')");

        assertThatThrownBy(() -> signups.signUp("taken@example.com")).isInstanceOf(DuplicateKeyException.class);
        TEST_KIT.makeScheduledTasksDue();
        TEST_KIT.awaitIdle();

        verifyNoMoreInteractions(mailer);
    }

    @Test
    void eventsOfOneAccountAreAppliedInOrder() {
        List<String> names = IntStream.range(0, 20).mapToObj(String::valueOf).toList();
        names.forEach(name -> fanout.enqueueAll(
                "account-events", List.of(new AccountEvents.Event("a", name), new AccountEvents.Event("b", name))));

        TEST_KIT.awaitIdle();

        assertThat(jdbc.queryForList("select name from account_event where account = 'a' order by id", String.class))
                .isEqualTo(names);
    }

    @Test
    void everyLineIsSummarizedAfterItsStopsAreStored() {
        when(transitApi.fetch(any())).thenAnswer(call -> {
            Line.StopRef ref = call.getArgument(0);
            return new Stop(ref.lineId(), ref.seq(), "Stop " + ref.seq());
        });

        long run = TEST_KIT.getClient().start("bus-stops");
        TEST_KIT.awaitIdle(Duration.ofMinutes(3));

        assertThat(TEST_KIT.getClient().run(run).hasSucceeded()).isTrue();
        assertThat(jdbc.queryForObject("select count(*) from bus_stop", Integer.class))
                .isEqualTo(20_000);
        assertThat(jdbc.queryForObject("select count(*) from line_summary where stop_count = 20", Integer.class))
                .isEqualTo(1_000);
    }
}
