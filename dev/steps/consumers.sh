# shellcheck shell=bash disable=SC2034
# For dev/setup: the framework consumers. Each step leaves in out/ what the `build` stage of the
# consumer's Dockerfile would, for dev/images, and puts a command on dev/local's PATH.

declare -A NEEDS INPUTS

NEEDS[consumers]="consumer-pika consumer-boto3 consumer-celery consumer-flask consumer-go consumer-node consumer-spring consumer-shop dialers examples"

# consumer_command STACK COMMAND: as the image, whose last line has the default argument.
consumer_command() {
  local default
  default=$(sed -n 's/^CMD \["\(.*\)"\]$/\1/p' "$REPO/consumers/$1/Dockerfile")
  launcher "$LOCAL_BIN/consumer-$1" <<END
[ \$# -gt 0 ] || set -- $default
exec $2 "\$@"
END
}

# python_consumer STACK FILE
python_consumer() {
  local python=$TOOLS/cpython/env/bin/python3
  "$python" -Es -m pip install --quiet --no-compile --only-binary :all: --target out \
    --requirement "$REPO/consumers/$1/requirements.txt"
  cp "$REPO/consumers/$1/$2" out/
  consumer_command "$1" "'$python' -Es -X 'pycache_prefix=$PWD/bytecode' '$PWD/out/$2'"
  # The first start compiles what it imports.
  BROKER_URL=amqp:// "$LOCAL_BIN/consumer-$1" --help
}

NEEDS[consumer-pika]=cpython
INPUTS[consumer-pika]=$(echo consumers/pika/{Dockerfile,requirements.txt,consumer.py})
install_consumer_pika() { python_consumer pika consumer.py; }

NEEDS[consumer-boto3]=cpython
INPUTS[consumer-boto3]=$(echo consumers/boto3/{Dockerfile,requirements.txt,consumer.py})
install_consumer_boto3() { python_consumer boto3 consumer.py; }

NEEDS[consumer-celery]=cpython
INPUTS[consumer-celery]=$(echo consumers/celery/{Dockerfile,requirements.txt,tasks.py})
install_consumer_celery() { python_consumer celery tasks.py; }

NEEDS[consumer-flask]=cpython
INPUTS[consumer-flask]=$(echo consumers/flask/{Dockerfile,requirements.txt,app.py})
install_consumer_flask() { python_consumer flask app.py; }

NEEDS[consumer-go]=go
INPUTS[consumer-go]=$(echo consumers/go/{Dockerfile,go.mod,go.sum,main.go,outbox.go,sqs.go})
install_consumer_go() {
  CGO_ENABLED=0 go build -C "$REPO/consumers/go" -trimpath -buildvcs=false -o "$PWD/out/payments" .
  consumer_command go "'$PWD/out/payments'"
}

NEEDS[consumer-node]=node
INPUTS[consumer-node]=$(echo consumers/node/{Dockerfile,package.json,package-lock.json,tsconfig.json,src})
install_consumer_node() {
  mkdir out
  cp -r "$REPO"/consumers/node/{*.json,src} out/
  npm --prefix out ci --ignore-scripts --prefer-offline
  npm --prefix out run build
  npm --prefix out prune --omit=dev
  consumer_command node "'$BIN/node' '$PWD/out/dist/consumer.js'"
}

NEEDS[consumer-spring]="maven java"
INPUTS[consumer-spring]="$(echo consumers/spring/{Dockerfile,pom.xml,src}) $TOOLS/java/stamp"
install_consumer_spring() {
  local jar=$PWD/out/payments.jar
  cp -r "$REPO"/consumers/spring/{pom.xml,src} .
  mvn --batch-mode --quiet package
  "$JAVA" -Djarmode=tools -jar target/payments.jar extract --destination out
  # This start stops short of connecting.
  archive_classes "$jar" -Dspring.context.exit=onRefresh -jar "$jar" fixed
  consumer_command spring "'$JAVA' '-XX:SharedArchiveFile=$PWD/classes.jsa' $SHORT_LIVED -jar '$jar'"
}

NEEDS[consumer-shop]=cpython
INPUTS[consumer-shop]=$(echo consumers/shop/{requirements.txt,consumer.py,shop})
# It has no image. Each behaviour imports other modules, so all are compiled here.
install_consumer_shop() {
  local python=$TOOLS/cpython/env/bin/python3
  "$python" -Es -m pip install --quiet --only-binary :all: --target out \
    --requirement "$REPO/consumers/shop/requirements.txt"
  cp -r "$REPO"/consumers/shop/{consumer.py,shop} out/
  "$python" -Es -m compileall -q out/shop
  launcher "$LOCAL_BIN/consumer-shop" <<END
exec '$python' -Es '$PWD/out/consumer.py' "\$@"
END
}

NEEDS[dialers]="iproute cpython node go jdk java"
INPUTS[dialers]=consumers/dialers
install_dialers() {
  mkdir out
  cp "$REPO"/consumers/dialers/dial.{py,mjs} out/
  CGO_ENABLED=0 go build -trimpath -o out/dial-go "$REPO/consumers/dialers/dial.go"
  javac --release 17 -Xlint:all -Werror -d out "$REPO/consumers/dialers/Dial.java"
  launcher "$LOCAL_BIN/dial-python" <<<"exec '$TOOLS/cpython/env/bin/python3' -Es '$PWD/out/dial.py' \"\$@\""
  launcher "$LOCAL_BIN/dial-node" <<<"exec '$BIN/node' '$PWD/out/dial.mjs' \"\$@\""
  launcher "$LOCAL_BIN/dial-go" <<<"exec '$PWD/out/dial-go' \"\$@\""
  launcher "$LOCAL_BIN/dial-java" <<<"exec '$JAVA' -cp '$PWD/out' Dial \"\$@\""
}

NEEDS[examples]="cpython node git"
INPUTS[examples]=examples
# `copy-example NAME` fills the working folder with a service that is ready to run. The image is of the fixed payments.
install_examples() {
  cp -r "$REPO"/examples/{payments,shipments} .
  npm --prefix payments install --ignore-scripts --prefer-offline
  "$TOOLS/cpython/env/bin/python3" -Es -m venv shipments/.venv
  shipments/.venv/bin/pip install --quiet --only-binary :all: --requirement shipments/requirements.txt
  cp -r payments out
  GIT_CEILING_DIRECTORIES=$PWD git -C out apply fix.diff
  launcher "$LOCAL_BIN/copy-example" <<<"exec cp -r '$PWD'/\"\$1\"/. ."
}
