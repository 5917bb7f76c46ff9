package payments;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Stores each payment from a Kafka topic in PostgreSQL, or with --ship turns it into a record on
 * another topic. The arguments pick the listener.
 */
@SpringBootApplication(proxyBeanMethods = false)
public class Application {
  public static void main(String[] args) {
    boolean ships = args.length == 2 && args[1].equals("--ship");
    if ((args.length != 1 && !ships) || !List.of("wrong", "fixed").contains(args[0])) {
      System.err.println("usage: payments wrong|fixed [--ship]");
      System.exit(2);
    }
    String profiles = args[0] + (ships ? ",ship" : "");
    SpringApplication.run(Application.class, "--spring.profiles.active=" + profiles);
  }

  /** The default handler skips a record after ten quick failures, which an outage would cause. */
  @Bean
  DefaultErrorHandler errorHandler() {
    return new DefaultErrorHandler(new FixedBackOff(500, FixedBackOff.UNLIMITED_ATTEMPTS));
  }
}
