package payments;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Claims the order in the inbox and stores its payment in one transaction. */
@Component
@Profile("fixed & !ship")
class FixedListener {
  private final JdbcTemplate db;
  private final String mark;

  FixedListener(JdbcTemplate db, @Value("${mark}") String mark) {
    this.db = db;
    this.mark = mark;
  }

  @KafkaListener(topics = "payments")
  @Transactional
  void store(Payment payment) {
    String id = payment.orderId();
    if (db.update(mark, id) == 1) {
      db.update("INSERT INTO payments (order_id, cents) VALUES (?, ?)", id, payment.cents());
    }
  }
}
