import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Takes one message through a broker, so that the JVM can archive the classes that this needs. */
public final class Rehearsal {
  private static final String TOPIC = "rehearsal";
  private static final Map<String, Object> CLIENT =
      Map.of(
          "bootstrap.servers", "localhost:9092",
          "group.id", TOPIC,
          "group.protocol", "consumer",
          "auto.offset.reset", "earliest");

  private Rehearsal() {}

  public static void main(String[] args) throws Exception {
    Thread broker = new Thread(() -> Broker.main(args));
    broker.setDaemon(true);
    broker.start();
    int status = 1;
    try (var admin = Admin.create(CLIENT);
        var producer = new KafkaProducer<>(CLIENT, new StringSerializer(), new StringSerializer());
        var consumer =
            new KafkaConsumer<>(CLIENT, new StringDeserializer(), new StringDeserializer())) {
      admin.createTopics(List.of(new NewTopic(TOPIC, 2, (short) 1))).all().get();
      producer.send(new ProducerRecord<>(TOPIC, "message")).get();
      consumer.subscribe(List.of(TOPIC));
      if (consumer.poll(Duration.ofMinutes(2)).count() == 1) {
        consumer.commitSync();
        admin.describeConsumerGroups(List.of(TOPIC)).all().get();
        status = 0;
      }
    } catch (Exception error) {
      error.printStackTrace();
    }
    System.exit(status);
  }
}
