spring:
  kafka:
    consumer:
      isolation-level: read_committed
    producer:
      # No two processes may share a prefix.
      transaction-id-prefix: payments-${random.uuid}-
      value-serializer: org.springframework.kafka.support.serializer.JacksonJsonSerializer
