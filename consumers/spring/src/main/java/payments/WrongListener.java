package payments;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/**
 * Commits the payment, then its marker. After a failure in between, it stores the payment again.
 */
@Component
@Profile("wrong & !ship")
class WrongListener {
  private final JdbcTemplate db;
  private final String mark;

  WrongListener(JdbcTemplate db, @Value("${mark}") String mark) {
    this.db = db;
    this.mark = mark;
  }

  @KafkaListener(topics = "payments")
  void store(Payment payment) {
    String id = payment.orderId();
    if (db.queryForList("SELECT 1 FROM inbox WHERE order_id = ?", id).isEmpty()) {
      db.update("INSERT INTO payments (order_id, cents) VALUES (?, ?)", id, payment.cents());
      db.update(mark, id);
    }
  }
}
