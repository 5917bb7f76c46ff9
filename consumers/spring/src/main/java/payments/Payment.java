package payments;

/** The value of a record on the topic. */
public record Payment(String orderId, int cents) {}
