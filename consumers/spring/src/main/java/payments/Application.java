package payments;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Stores each payment from a Kafka topic in PostgreSQL. The argument picks the listener. */
@SpringBootApplication(proxyBeanMethods = false)
public class Application {
  public static void main(String[] args) {
    if (args.length != 1 || !List.of("wrong", "fixed").contains(args[0])) {
      System.err.println("usage: payments wrong|fixed");
      System.exit(2);
    }
    SpringApplication.run(Application.class, "--spring.profiles.active=" + args[0]);
  }

  /** The default handler skips a record after ten quick failures, which an outage would cause. */
  @Bean
  DefaultErrorHandler errorHandler() {
    return new DefaultErrorHandler(new FixedBackOff(500, FixedBackOff.UNLIMITED_ATTEMPTS));
  }
}
