#!/bin/bash
# Records a shipment for each order on a NATS stream, with no client library.
#
#   shipments.sh wrong|fixed
#
# It exits when it loses a server, and counts on being started again.
set -eu

insert="insert into shipments (order_id) values (:'order')"
[[ $1 == wrong ]] || insert="insert into shipments (order_id, once) values (:'order', true) on conflict do nothing"

# publish SUBJECT REPLY BODY
publish() { printf 'PUB %s %s %d\r\n%s\r\n' "$1" "$2" "${#3}" "$3" >&3; }

# Waits for a message, and sets `reply` and `body`. A status has no reply.
receive() {
  local words
  while IFS=$' \r' read -ra words <&3; do
    case ${words[0]} in
      PING) printf 'PONG\r\n' >&3 ;;
      MSG | HMSG)
        reply=${words[3]}
        read -rN "$((words[-1] + 2))" body <&3
        body=${body%$'\r\n'}
        return
        ;;
    esac
  done
  return 1
}

exec 3<>"/dev/tcp/$BROKER_HOST/$BROKER_PORT"
inbox=_INBOX.$SRANDOM
printf 'CONNECT {"verbose":false,"headers":true}\r\nSUB %s 1\r\n' "$inbox" >&3
publish "\$JS.API.CONSUMER.CREATE.ORDERS.shipments" "$inbox" \
  '{"stream_name":"ORDERS","config":{"durable_name":"shipments","ack_policy":"explicit"}}'
receive

while true; do
  publish "\$JS.API.CONSUMER.MSG.NEXT.ORDERS.shipments" "$inbox" '{"batch":1,"expires":1000000000}'
  receive
  [[ $reply == "\$JS.ACK."* ]] || continue
  psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --set="order=$body" "$DATABASE_URL" <<<"$insert"
  publish "$reply" "" +ACK
done
