package payments;

import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/**
 * Sends the shipment in a transaction of its own, and the offset is committed after that. After a
 * failure in between, it ships the order again.
 */
@Component
@Profile("wrong & ship")
class WrongShipper {
  private final KafkaTemplate<String, Shipment> kafka;

  WrongShipper(
      KafkaTemplate<String, Shipment> kafka,
      ConcurrentKafkaListenerContainerFactory<?, ?> containers) {
    this.kafka = kafka;
    containers.getContainerProperties().setKafkaAwareTransactionManager(null);
  }

  @KafkaListener(topics = "payments")
  void ship(Payment payment) {
    Shipment shipment = Shipment.of(payment);
    kafka.executeInTransaction(own -> own.send("shipments", payment.orderId(), shipment));
  }
}
