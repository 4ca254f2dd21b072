package example;

import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/**
 * Signs up the addresses that it is given, and keeps running tasks. Try
 * {@code mvn spring-boot:run -Dspring-boot.run.arguments="--fanout.embedded=true a@example.com"}.
 */
@SpringBootApplication
public class Application {
    public static void main(String[] arguments) {
        SpringApplication.run(Application.class, arguments);
    }

    @Bean
    ApplicationRunner signUpArguments(Signups signups) {
        return arguments -> arguments.getNonOptionArgs().forEach(signups::signUp);
    }
}
