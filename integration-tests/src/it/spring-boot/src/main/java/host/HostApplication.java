package host;

import java.sql.DriverManager;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.client.RestClient;

/** Prints what Spring has configured. The output must not depend on whether Fanout is on the class path. */
@SpringBootApplication
@EnableCaching
public class HostApplication {
    public static void main(String[] arguments) {
        try (ConfigurableApplicationContext context = SpringApplication.run(HostApplication.class)) {
            printConfiguration(context);
        }
    }

    public static void printConfiguration(ConfigurableApplicationContext context) {
        Stream.of(context.getBeanDefinitionNames())
                .sorted()
                .map(name -> name + ": " + context.getType(name))
                // The name of a lambda's class differs in each process.
                .forEach(bean -> System.out.println(bean.replaceFirst("\\$\\$Lambda.*", "")));
        DirectFieldAccessor restClient = new DirectFieldAccessor(RestClient.create());
        System.out.println(restClient.getPropertyValue("clientRequestFactory").getClass());
        ((List<?>) restClient.getPropertyValue("messageConverters"))
                .forEach(converter -> System.out.println(converter.getClass()));
        System.out.println("JDBC login timeout: " + DriverManager.getLoginTimeout());
    }
}
