import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import kafka.Kafka;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/** Formats and starts a broker in the current folder, so that the JVM can list the classes. */
public final class Startup {
  private static final String FILE = "server.properties";
  private static final String SETTINGS =
      """
      node.id=1
      process.roles=broker,controller
      controller.quorum.voters=1@127.0.0.1:%1$d
      controller.listener.names=CONTROLLER
      listeners=PLAINTEXT://127.0.0.1:0,CONTROLLER://127.0.0.1:%1$d
      log.dirs=data
      """;

  private Startup() {}

  public static void main(String[] args) throws Exception {
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Files.writeString(Path.of(FILE), SETTINGS.formatted(free.getLocalPort()));
    }
    String[] format = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + FILE};
    StorageTool.execute(format, System.out);
    var config = KafkaConfig.fromProps(Kafka.getPropsFromArgs(new String[] {FILE}), false);
    int status = 1;
    try {
      new KafkaRaftServer(config, Time.SYSTEM).startup();
      status = 0;
    } catch (RuntimeException error) {
      error.printStackTrace();
    } finally {
      System.exit(status);
    }
  }
}
