import kafka.Kafka;
import kafka.docker.KafkaDockerWrapper;
import org.apache.kafka.common.utils.Exit;

/** Configures, formats and runs the broker with upstream's own code, in one JVM instead of two. */
public final class Broker {
  private Broker() {}

  public static void main(String[] args) {
    // Formatting exits when it is done, and fails on a restart, where the storage is formatted
    // already. After any other failure the broker itself refuses to start.
    Exit.setExitProcedure((status, message) -> {});
    KafkaDockerWrapper.main(
        new String[] {
          "setup",
          "--default-configs-dir=/etc/kafka/docker",
          "--mounted-configs-dir=/mnt/shared/config",
          "--final-configs-dir=/opt/kafka/config"
        });
    Exit.resetExitProcedure();
    Kafka.main(new String[] {"/opt/kafka/config/server.properties"});
  }
}
