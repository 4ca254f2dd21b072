package example;

import dev.fanout.spring.FanoutHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

@Component
class Mailer {
    private static final Logger log = LoggerFactory.getLogger(Mailer.class);

    @FanoutHandler(job = "mail", attempts = 5, rate = "5/s")
    void send(Mail mail) {
        log.info("Sending {}", mail);
    }
}
