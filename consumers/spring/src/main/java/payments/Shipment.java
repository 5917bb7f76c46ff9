package payments;

import java.util.UUID;

/** The value of a record that tells the warehouse to ship an order. */
public record Shipment(UUID shipmentId, String orderId) {
  static Shipment of(Payment payment) {
    return new Shipment(UUID.randomUUID(), payment.orderId());
  }
}
