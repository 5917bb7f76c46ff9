package payments;

import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/** Sends the shipment in the container's transaction, which also commits the payment's offset. */
@Component
@Profile("fixed & ship")
class FixedShipper {
  private final KafkaTemplate<String, Shipment> kafka;

  FixedShipper(KafkaTemplate<String, Shipment> kafka) {
    this.kafka = kafka;
  }

  @KafkaListener(topics = "payments")
  void ship(Payment payment) {
    kafka.send("shipments", payment.orderId(), Shipment.of(payment));
  }
}
