# Generated from charts/collider by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: collider-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: collider/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: collider
  namespace: collider-system
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
---
# Source: collider/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: collisionexperiments.collider.dev
spec:
  group: collider.dev
  names:
    categories:
    - collider
    kind: CollisionExperiment
    plural: collisionexperiments
    shortNames:
    - cexp
    singular: collisionexperiment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.broker.kind
      name: Broker
      type: string
    - jsonPath: .spec.consumer.mode
      name: Mode
      type: string
    - jsonPath: .status.predicted
      name: Predicted
      type: string
    - jsonPath: .status.observed
      name: Observed
      type: number
    - jsonPath: .status.verdict
      name: Verdict
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Tests what a message consumer does when a message is delivered
          again.
        properties:
          spec:
            description: What to test, and when.
            properties:
              broker:
                description: The throwaway broker of each run.
                properties:
                  aliases:
                    description: Host names that lead to the broker, for an image
                      that hard-codes one.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    type: array
                  config:
                    additionalProperties:
                      type: string
                    description: 'Settings that override the sandbox''s own: keys
                      of `rabbitmq.conf` or `redis.conf`, of the NATS server''s or
                      ElasticMQ''s configuration, or of Kafka''s `server.properties`.'
                    type: object
                  image:
                    description: An image to use in place of the operator's default.
                      It must behave as the official one does.
                    minLength: 1
                    nullable: true
                    type: string
                  kind:
                    description: '`RabbitMQ`, `NATS`, `Kafka`, `SQS`, `Redis` or `HTTP`.'
                    enum:
                    - RabbitMQ
                    - NATS
                    - Kafka
                    - SQS
                    - Redis
                    - HTTP
                    type: string
                  library:
                    description: How queues are kept in Redis.
                    enum:
                    - Streams
                    - Celery
                    - BullMQ
                    nullable: true
                    type: string
                  password:
                    description: 'That user''s password. It guards only the sandbox:
                      never put a real one here.'
                    minLength: 1
                    nullable: true
                    type: string
                  resources:
                    description: The broker's compute resources.
                    nullable: true
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                          This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: Name must match the name of one entry in
                                pod.spec.resourceClaims of the Pod where this field
                                is used. It makes that resource available inside a
                                container.
                              type: string
                            request:
                              description: Request is the name chosen for a request
                                in the referenced claim. If empty, everything from
                                the claim is made available, otherwise only the result
                                of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Limits describes the maximum amount of compute
                          resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Requests describes the minimum amount of compute
                          resources required. If Requests is omitted for a container,
                          it defaults to Limits if that is explicitly specified, otherwise
                          to an implementation-defined value. Requests cannot exceed
                          Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                    type: object
                  signature:
                    description: 'With `HTTP`: how each delivery is signed.'
                    nullable: true
                    properties:
                      scheme:
                        description: '`Stripe`, `StandardWebhooks` or `GitHub`.'
                        enum:
                        - Stripe
                        - StandardWebhooks
                        - GitHub
                        type: string
                      secret:
                        description: 'The secret that the consumer is given too. It
                          guards only the sandbox: never put a real one here.'
                        maxLength: 1024
                        minLength: 1
                        type: string
                    required:
                    - scheme
                    - secret
                    type: object
                  tls:
                    description: Whether consumers reach it over TLS. `$(CA_FILE)`
                      is the authority to trust.
                    type: boolean
                  topology:
                    description: What to declare before the consumer starts. Without
                      it, Collider declares what the consumer asks for in vain as
                      it starts.
                    properties:
                      bindings:
                        description: RabbitMQ bindings.
                        items:
                          description: A RabbitMQ binding of a queue to an exchange.
                          properties:
                            arguments:
                              description: 'Arguments such as `x-match`: strings,
                                numbers or booleans.'
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            exchange:
                              description: The exchange that routes.
                              minLength: 1
                              type: string
                            queue:
                              description: The queue that receives.
                              minLength: 1
                              type: string
                            routingKey:
                              description: The routing key or pattern.
                              type: string
                          required:
                          - exchange
                          - queue
                          type: object
                        maxItems: 64
                        type: array
                      exchanges:
                        description: RabbitMQ exchanges.
                        items:
                          description: A RabbitMQ exchange.
                          properties:
                            arguments:
                              description: 'Arguments such as `alternate-exchange`:
                                strings, numbers or booleans.'
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            durable:
                              default: true
                              description: Whether the exchange survives a restart
                                of the broker.
                              type: boolean
                            name:
                              description: The exchange's name.
                              minLength: 1
                              type: string
                            type:
                              default: direct
                              description: How the exchange routes.
                              enum:
                              - direct
                              - fanout
                              - topic
                              - headers
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                      queues:
                        description: RabbitMQ or SQS queues. On SQS the message's
                          destination is created even if it is not listed.
                        items:
                          description: A RabbitMQ or SQS queue. On SQS, one whose
                            name ends in `.fifo` is a FIFO queue.
                          properties:
                            arguments:
                              description: 'Arguments such as `x-queue-type`, or on
                                SQS attributes such as `VisibilityTimeout` and `RedrivePolicy`:
                                strings, numbers or booleans.'
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            durable:
                              default: true
                              description: Whether the queue survives a restart of
                                the broker.
                              type: boolean
                            name:
                              description: The queue's name.
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                      streams:
                        description: JetStream streams.
                        items:
                          description: A JetStream stream.
                          properties:
                            name:
                              description: The stream's name.
                              minLength: 1
                              type: string
                            retention:
                              default: Limits
                              description: When the stream forgets a message.
                              enum:
                              - Limits
                              - Interest
                              - WorkQueue
                              type: string
                            subjects:
                              description: The subjects that it stores. With none,
                                its name is its subject.
                              items:
                                type: string
                              type: array
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                      topics:
                        description: Kafka topics. The message's destination is created
                          even if it is not listed.
                        items:
                          description: A Kafka topic.
                          properties:
                            name:
                              description: The topic's name.
                              minLength: 1
                              type: string
                            partitions:
                              default: 2
                              description: How many partitions it has.
                              format: uint32
                              maximum: 64
                              minimum: 1
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                    type: object
                  user:
                    description: The user to create, for an image that hard-codes
                      one. NATS and SQS accept any login. Kafka, by SASL, and Redis
                      ask for one only if this or `password` is set.
                    minLength: 1
                    nullable: true
                    type: string
                required:
                - kind
                type: object
              companions:
                description: Further services that the consumer needs, such as a cache.
                  Their traffic passes the relay too.
                items:
                  description: A further service that the consumer needs. It outlives
                    the consumer's crashes.
                  properties:
                    args:
                      description: Replaces the image's arguments.
                      items:
                        type: string
                      type: array
                    command:
                      description: Replaces the image's entrypoint.
                      items:
                        type: string
                      type: array
                    env:
                      description: Environment variables.
                      items:
                        description: EnvVar represents an environment variable present
                          in a Container.
                        properties:
                          name:
                            description: Name of the environment variable. Must be
                              a C_IDENTIFIER.
                            type: string
                          value:
                            description: 'Variable references $(VAR_NAME) are expanded
                              using the previously defined environment variables in
                              the container and any service environment variables.
                              If a variable cannot be resolved, the reference in the
                              input string will be unchanged. Double $$ are reduced
                              to a single $, which allows for escaping the $(VAR_NAME)
                              syntax: i.e. "$$(VAR_NAME)" will produce the string
                              literal "$(VAR_NAME)". Escaped references will never
                              be expanded, regardless of whether the variable exists
                              or not. Defaults to "".'
                            type: string
                          valueFrom:
                            description: Source for the environment variable's value.
                              Cannot be used if value is not empty.
                            properties:
                              configMapKeyRef:
                                description: Selects a key of a ConfigMap.
                                properties:
                                  key:
                                    description: The key to select.
                                    type: string
                                  name:
                                    description: 'Name of the referent. This field
                                      is effectively required, but due to backwards
                                      compatibility is allowed to be empty. Instances
                                      of this type with an empty value here are almost
                                      certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                    type: string
                                  optional:
                                    description: Specify whether the ConfigMap or
                                      its key must be defined
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                              fieldRef:
                                description: 'Selects a field of the pod: supports
                                  metadata.name, metadata.namespace, `metadata.labels[''<KEY>'']`,
                                  `metadata.annotations[''<KEY>'']`, spec.nodeName,
                                  spec.serviceAccountName, status.hostIP, status.podIP,
                                  status.podIPs.'
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              resourceFieldRef:
                                description: 'Selects a resource of the container:
                                  only resources limits and requests (limits.cpu,
                                  limits.memory, limits.ephemeral-storage, requests.cpu,
                                  requests.memory and requests.ephemeral-storage)
                                  are currently supported.'
                                properties:
                                  containerName:
                                    description: 'Container name: required for volumes,
                                      optional for env vars'
                                    type: string
                                  divisor:
                                    description: Specifies the output format of the
                                      exposed resources, defaults to "1"
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    description: 'Required: resource to select'
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                description: Selects a key of a secret in the pod's
                                  namespace
                                properties:
                                  key:
                                    description: The key of the secret to select from.  Must
                                      be a valid secret key.
                                    type: string
                                  name:
                                    description: 'Name of the referent. This field
                                      is effectively required, but due to backwards
                                      compatibility is allowed to be empty. Instances
                                      of this type with an empty value here are almost
                                      certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                    type: string
                                  optional:
                                    description: Specify whether the Secret or its
                                      key must be defined
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    envFrom:
                      description: ConfigMaps and Secrets to take variables from.
                      items:
                        description: EnvFromSource represents the source of a set
                          of ConfigMaps or Secrets
                        properties:
                          configMapRef:
                            description: The ConfigMap to select from
                            properties:
                              name:
                                description: 'Name of the referent. This field is
                                  effectively required, but due to backwards compatibility
                                  is allowed to be empty. Instances of this type with
                                  an empty value here are almost certainly wrong.
                                  More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                type: string
                              optional:
                                description: Specify whether the ConfigMap must be
                                  defined
                                type: boolean
                            required:
                            - name
                            type: object
                          prefix:
                            description: Optional text to prepend to the name of each
                              environment variable. Must be a C_IDENTIFIER.
                            type: string
                          secretRef:
                            description: The Secret to select from
                            properties:
                              name:
                                description: 'Name of the referent. This field is
                                  effectively required, but due to backwards compatibility
                                  is allowed to be empty. Instances of this type with
                                  an empty value here are almost certainly wrong.
                                  More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                type: string
                              optional:
                                description: Specify whether the Secret must be defined
                                type: boolean
                            required:
                            - name
                            type: object
                        type: object
                      type: array
                    files:
                      description: Files to mount, such as a configuration file.
                      items:
                        description: A read-only file in a container.
                        properties:
                          content:
                            description: The file's text. The consumer's may hold
                              `$(BROKER_URL)` and the other addresses.
                            maxLength: 262144
                            type: string
                          path:
                            description: The file's absolute path.
                            pattern: ^/.*[^/]$
                            type: string
                        required:
                        - content
                        - path
                        type: object
                      maxItems: 64
                      type: array
                    image:
                      description: The companion's image.
                      minLength: 1
                      type: string
                    name:
                      description: The host name under which the consumer reaches
                        it.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    ports:
                      description: The TCP ports on which it listens.
                      items:
                        format: uint16
                        maximum: 65535
                        minimum: 1
                        type: integer
                      maxItems: 16
                      minItems: 1
                      type: array
                    resources:
                      description: The companion's compute resources.
                      nullable: true
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                            This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: Name must match the name of one entry
                                  in pod.spec.resourceClaims of the Pod where this
                                  field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: Request is the name chosen for a request
                                  in the referenced claim. If empty, everything from
                                  the claim is made available, otherwise only the
                                  result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            description: "Quantity is a fixed-point representation
                              of a number. It provides convenient marshaling/unmarshaling
                              in JSON and YAML, in addition to String() and AsInt64()
                              accessors.\n\nThe serialization format is:\n\n``` <quantity>
                              \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                              may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                              \          ::= 0 | 1 | ... | 9 <digits>          ::=
                              <digit> | <digit><digits> <number>          ::= <digits>
                              | <digits>.<digits> | <digits>. | .<digits> <sign>            ::=
                              \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number>
                              <suffix>          ::= <binarySI> | <decimalExponent>
                              | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti
                              | Pi | Ei\n\n\t(International System of units; See:
                              http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                              \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                              that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                              ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                              matter which of the three exponent forms is used, no
                              quantity may represent a number greater than 2^63-1
                              in magnitude, nor may it have more than 3 decimal places.
                              Numbers larger or more precise will be capped or rounded
                              up. (E.g.: 0.1m will rounded up to 1m.) This may be
                              extended in the future if we require larger or smaller
                              quantities.\n\nWhen a Quantity is parsed from a string,
                              it will remember the type of suffix it had, and will
                              use the same type again when it is serialized.\n\nBefore
                              serializing, Quantity will be put in \"canonical form\".
                              This means that Exponent/suffix will be adjusted up
                              or down (with a corresponding increase or decrease in
                              Mantissa) such that:\n\n- No precision is lost - No
                              fractional digits will be emitted - The exponent (or
                              suffix) is as large as possible.\n\nThe sign will be
                              omitted unless the number is negative.\n\nExamples:\n\n-
                              1.5 will be serialized as \"1500m\" - 1.5Gi will be
                              serialized as \"1536Mi\"\n\nNote that the quantity will
                              NEVER be internally represented by a floating point
                              number. That is the whole point of this exercise.\n\nNon-canonical
                              values will still parse as long as they are well formed,
                              but will be re-emitted in their canonical form. (So
                              always use canonical form, or don't diff.)\n\nThis format
                              is intended to make it difficult to use these numbers
                              without writing some sort of special handling code in
                              the hopes that that will cause implementors to also
                              use a fixed point implementation."
                            x-kubernetes-int-or-string: true
                          description: 'Limits describes the maximum amount of compute
                            resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                          type: object
                        requests:
                          additionalProperties:
                            description: "Quantity is a fixed-point representation
                              of a number. It provides convenient marshaling/unmarshaling
                              in JSON and YAML, in addition to String() and AsInt64()
                              accessors.\n\nThe serialization format is:\n\n``` <quantity>
                              \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                              may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                              \          ::= 0 | 1 | ... | 9 <digits>          ::=
                              <digit> | <digit><digits> <number>          ::= <digits>
                              | <digits>.<digits> | <digits>. | .<digits> <sign>            ::=
                              \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number>
                              <suffix>          ::= <binarySI> | <decimalExponent>
                              | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti
                              | Pi | Ei\n\n\t(International System of units; See:
                              http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                              \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                              that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                              ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                              matter which of the three exponent forms is used, no
                              quantity may represent a number greater than 2^63-1
                              in magnitude, nor may it have more than 3 decimal places.
                              Numbers larger or more precise will be capped or rounded
                              up. (E.g.: 0.1m will rounded up to 1m.) This may be
                              extended in the future if we require larger or smaller
                              quantities.\n\nWhen a Quantity is parsed from a string,
                              it will remember the type of suffix it had, and will
                              use the same type again when it is serialized.\n\nBefore
                              serializing, Quantity will be put in \"canonical form\".
                              This means that Exponent/suffix will be adjusted up
                              or down (with a corresponding increase or decrease in
                              Mantissa) such that:\n\n- No precision is lost - No
                              fractional digits will be emitted - The exponent (or
                              suffix) is as large as possible.\n\nThe sign will be
                              omitted unless the number is negative.\n\nExamples:\n\n-
                              1.5 will be serialized as \"1500m\" - 1.5Gi will be
                              serialized as \"1536Mi\"\n\nNote that the quantity will
                              NEVER be internally represented by a floating point
                              number. That is the whole point of this exercise.\n\nNon-canonical
                              values will still parse as long as they are well formed,
                              but will be re-emitted in their canonical form. (So
                              always use canonical form, or don't diff.)\n\nThis format
                              is intended to make it difficult to use these numbers
                              without writing some sort of special handling code in
                              the hopes that that will cause implementors to also
                              use a fixed point implementation."
                            x-kubernetes-int-or-string: true
                          description: 'Requests describes the minimum amount of compute
                            resources required. If Requests is omitted for a container,
                            it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests
                            cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                          type: object
                      type: object
                    securityContext:
                      description: The container's security context.
                      nullable: true
                      properties:
                        allowPrivilegeEscalation:
                          description: 'AllowPrivilegeEscalation controls whether
                            a process can gain more privileges than its parent process.
                            This bool directly controls if the no_new_privs flag will
                            be set on the container process. AllowPrivilegeEscalation
                            is true always when the container is: 1) run as Privileged
                            2) has CAP_SYS_ADMIN Note that this field cannot be set
                            when spec.os.name is windows.'
                          type: boolean
                        appArmorProfile:
                          description: appArmorProfile is the AppArmor options to
                            use by this container. If set, this profile overrides
                            the pod's appArmorProfile. Note that this field cannot
                            be set when spec.os.name is windows.
                          properties:
                            localhostProfile:
                              description: localhostProfile indicates a profile loaded
                                on the node that should be used. The profile must
                                be preconfigured on the node to work. Must match the
                                loaded name of the profile. Must be set if and only
                                if type is "Localhost".
                              type: string
                            type:
                              description: |-
                                type indicates which kind of AppArmor profile will be applied. Valid options are:
                                  Localhost - a profile pre-loaded on the node.
                                  RuntimeDefault - the container runtime's default profile.
                                  Unconfined - no AppArmor enforcement.
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          description: The capabilities to add/drop when running containers.
                            Defaults to the default set of capabilities granted by
                            the container runtime. Note that this field cannot be
                            set when spec.os.name is windows.
                          properties:
                            add:
                              description: Added capabilities
                              items:
                                type: string
                              type: array
                            drop:
                              description: Removed capabilities
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          description: Run container in privileged mode. Processes
                            in privileged containers are essentially equivalent to
                            root on the host. Defaults to false. Note that this field
                            cannot be set when spec.os.name is windows.
                          type: boolean
                        procMount:
                          description: procMount denotes the type of proc mount to
                            use for the containers. The default value is Default which
                            uses the container runtime defaults for readonly paths
                            and masked paths. This requires the ProcMountType feature
                            flag to be enabled. Note that this field cannot be set
                            when spec.os.name is windows.
                          type: string
                        readOnlyRootFilesystem:
                          description: Whether this container has a read-only root
                            filesystem. Default is false. Note that this field cannot
                            be set when spec.os.name is windows.
                          type: boolean
                        runAsGroup:
                          description: The GID to run the entrypoint of the container
                            process. Uses runtime default if unset. May also be set
                            in PodSecurityContext.  If set in both SecurityContext
                            and PodSecurityContext, the value specified in SecurityContext
                            takes precedence. Note that this field cannot be set when
                            spec.os.name is windows.
                          format: int64
                          type: integer
                        runAsNonRoot:
                          description: Indicates that the container must run as a
                            non-root user. If true, the Kubelet will validate the
                            image at runtime to ensure that it does not run as UID
                            0 (root) and fail to start the container if it does. If
                            unset or false, no such validation will be performed.
                            May also be set in PodSecurityContext.  If set in both
                            SecurityContext and PodSecurityContext, the value specified
                            in SecurityContext takes precedence.
                          type: boolean
                        runAsUser:
                          description: The UID to run the entrypoint of the container
                            process. Defaults to user specified in image metadata
                            if unspecified. May also be set in PodSecurityContext.  If
                            set in both SecurityContext and PodSecurityContext, the
                            value specified in SecurityContext takes precedence. Note
                            that this field cannot be set when spec.os.name is windows.
                          format: int64
                          type: integer
                        seLinuxOptions:
                          description: The SELinux context to be applied to the container.
                            If unspecified, the container runtime will allocate a
                            random SELinux context for each container.  May also be
                            set in PodSecurityContext.  If set in both SecurityContext
                            and PodSecurityContext, the value specified in SecurityContext
                            takes precedence. Note that this field cannot be set when
                            spec.os.name is windows.
                          properties:
                            level:
                              description: Level is SELinux level label that applies
                                to the container.
                              type: string
                            role:
                              description: Role is a SELinux role label that applies
                                to the container.
                              type: string
                            type:
                              description: Type is a SELinux type label that applies
                                to the container.
                              type: string
                            user:
                              description: User is a SELinux user label that applies
                                to the container.
                              type: string
                          type: object
                        seccompProfile:
                          description: The seccomp options to use by this container.
                            If seccomp options are provided at both the pod & container
                            level, the container options override the pod options.
                            Note that this field cannot be set when spec.os.name is
                            windows.
                          properties:
                            localhostProfile:
                              description: localhostProfile indicates a profile defined
                                in a file on the node should be used. The profile
                                must be preconfigured on the node to work. Must be
                                a descending path, relative to the kubelet's configured
                                seccomp profile location. Must be set if type is "Localhost".
                                Must NOT be set for any other type.
                              type: string
                            type:
                              description: |-
                                type indicates which kind of seccomp profile will be applied. Valid options are:

                                Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          description: The Windows specific settings applied to all
                            containers. If unspecified, the options from the PodSecurityContext
                            will be used. If set in both SecurityContext and PodSecurityContext,
                            the value specified in SecurityContext takes precedence.
                            Note that this field cannot be set when spec.os.name is
                            linux.
                          properties:
                            gmsaCredentialSpec:
                              description: GMSACredentialSpec is where the GMSA admission
                                webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                inlines the contents of the GMSA credential spec named
                                by the GMSACredentialSpecName field.
                              type: string
                            gmsaCredentialSpecName:
                              description: GMSACredentialSpecName is the name of the
                                GMSA credential spec to use.
                              type: string
                            hostProcess:
                              description: HostProcess determines if a container should
                                be run as a 'Host Process' container. All of a Pod's
                                containers must have the same effective HostProcess
                                value (it is not allowed to have a mix of HostProcess
                                containers and non-HostProcess containers). In addition,
                                if HostProcess is true then HostNetwork must also
                                be set to true.
                              type: boolean
                            runAsUserName:
                              description: The UserName in Windows to run the entrypoint
                                of the container process. Defaults to the user specified
                                in image metadata if unspecified. May also be set
                                in PodSecurityContext. If set in both SecurityContext
                                and PodSecurityContext, the value specified in SecurityContext
                                takes precedence.
                              type: string
                          type: object
                      type: object
                  required:
                  - image
                  - name
                  - ports
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              consumer:
                description: The program under test.
                properties:
                  args:
                    description: Replaces the image's arguments.
                    items:
                      type: string
                    type: array
                  command:
                    description: Replaces the image's entrypoint.
                    items:
                      type: string
                    type: array
                  deployment:
                    description: A Deployment or a StatefulSet to follow. It lends
                      its image, command, args and pull secrets, and nothing else.
                    nullable: true
                    properties:
                      container:
                        description: The container's name. It is required if there
                          are several.
                        nullable: true
                        type: string
                      kind:
                        description: The default is `Deployment`.
                        enum:
                        - Deployment
                        - StatefulSet
                        type: string
                      name:
                        description: Its name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  env:
                    description: Environment variables. They may refer to `$(BROKER_URL)`
                      and the other addresses, and they override them.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          description: Name of the environment variable. Must be a
                            C_IDENTIFIER.
                          type: string
                        value:
                          description: 'Variable references $(VAR_NAME) are expanded
                            using the previously defined environment variables in
                            the container and any service environment variables. If
                            a variable cannot be resolved, the reference in the input
                            string will be unchanged. Double $$ are reduced to a single
                            $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                            "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                            Escaped references will never be expanded, regardless
                            of whether the variable exists or not. Defaults to "".'
                          type: string
                        valueFrom:
                          description: Source for the environment variable's value.
                            Cannot be used if value is not empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: The key to select.
                                  type: string
                                name:
                                  description: 'Name of the referent. This field is
                                    effectively required, but due to backwards compatibility
                                    is allowed to be empty. Instances of this type
                                    with an empty value here are almost certainly
                                    wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its
                                    key must be defined
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              description: 'Selects a field of the pod: supports metadata.name,
                                metadata.namespace, `metadata.labels[''<KEY>'']`,
                                `metadata.annotations[''<KEY>'']`, spec.nodeName,
                                spec.serviceAccountName, status.hostIP, status.podIP,
                                status.podIPs.'
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath
                                    is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the
                                    specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              description: 'Selects a resource of the container: only
                                resources limits and requests (limits.cpu, limits.memory,
                                limits.ephemeral-storage, requests.cpu, requests.memory
                                and requests.ephemeral-storage) are currently supported.'
                              properties:
                                containerName:
                                  description: 'Container name: required for volumes,
                                    optional for env vars'
                                  type: string
                                divisor:
                                  description: Specifies the output format of the
                                    exposed resources, defaults to "1"
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: 'Required: resource to select'
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's
                                namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must
                                    be a valid secret key.
                                  type: string
                                name:
                                  description: 'Name of the referent. This field is
                                    effectively required, but due to backwards compatibility
                                    is allowed to be empty. Instances of this type
                                    with an empty value here are almost certainly
                                    wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key
                                    must be defined
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  envFrom:
                    description: ConfigMaps and Secrets to take variables from. The
                      sandbox's addresses override them.
                    items:
                      description: EnvFromSource represents the source of a set of
                        ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          description: The ConfigMap to select from
                          properties:
                            name:
                              description: 'Name of the referent. This field is effectively
                                required, but due to backwards compatibility is allowed
                                to be empty. Instances of this type with an empty
                                value here are almost certainly wrong. More info:
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                            optional:
                              description: Specify whether the ConfigMap must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          description: Optional text to prepend to the name of each
                            environment variable. Must be a C_IDENTIFIER.
                          type: string
                        secretRef:
                          description: The Secret to select from
                          properties:
                            name:
                              description: 'Name of the referent. This field is effectively
                                required, but due to backwards compatibility is allowed
                                to be empty. Instances of this type with an empty
                                value here are almost certainly wrong. More info:
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                            optional:
                              description: Specify whether the Secret must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                    type: array
                  files:
                    description: Files to mount, such as a configuration file.
                    items:
                      description: A read-only file in a container.
                      properties:
                        content:
                          description: The file's text. The consumer's may hold `$(BROKER_URL)`
                            and the other addresses.
                          maxLength: 262144
                          type: string
                        path:
                          description: The file's absolute path.
                          pattern: ^/.*[^/]$
                          type: string
                      required:
                      - content
                      - path
                      type: object
                    maxItems: 64
                    type: array
                  image:
                    description: The consumer's image.
                    minLength: 1
                    nullable: true
                    type: string
                  imagePullPolicy:
                    description: When the kubelet pulls an image.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    nullable: true
                    type: string
                  livenessProbe:
                    description: The probe that gets a wedged consumer replaced in
                      production.
                    nullable: true
                    properties:
                      exec:
                        description: Exec specifies a command to execute in the container.
                        properties:
                          command:
                            description: Command is the command line to execute inside
                              the container, the working directory for the command  is
                              root ('/') in the container's filesystem. The command
                              is simply exec'd, it is not run inside a shell, so traditional
                              shell instructions ('|', etc) won't work. To use a shell,
                              you need to explicitly call out to that shell. Exit
                              status of 0 is treated as live/healthy and non-zero
                              is unhealthy.
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        description: Minimum consecutive failures for the probe to
                          be considered failed after having succeeded. Defaults to
                          3. Minimum value is 1.
                        format: int32
                        type: integer
                      grpc:
                        description: GRPC specifies a GRPC HealthCheckRequest.
                        properties:
                          port:
                            description: Port number of the gRPC service. Number must
                              be in the range 1 to 65535.
                            format: int32
                            type: integer
                          service:
                            description: |-
                              Service is the name of the service to place in the gRPC HealthCheckRequest (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md).

                              If this is not specified, the default behavior is defined by gRPC.
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        description: HTTPGet specifies an HTTP GET request to perform.
                        properties:
                          host:
                            description: Host name to connect to, defaults to the
                              pod IP. You probably want to set "Host" in httpHeaders
                              instead.
                            type: string
                          httpHeaders:
                            description: Custom headers to set in the request. HTTP
                              allows repeated headers.
                            items:
                              description: HTTPHeader describes a custom header to
                                be used in HTTP probes
                              properties:
                                name:
                                  description: The header field name. This will be
                                    canonicalized upon output, so case-variant names
                                    will be understood as the same header.
                                  type: string
                                value:
                                  description: The header field value
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            description: Path to access on the HTTP server.
                            type: string
                          port:
                            description: Name or number of the port to access on the
                              container. Number must be in the range 1 to 65535. Name
                              must be an IANA_SVC_NAME.
                            x-kubernetes-int-or-string: true
                          scheme:
                            description: Scheme to use for connecting to the host.
                              Defaults to HTTP.
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        description: 'Number of seconds after the container has started
                          before liveness probes are initiated. More info: https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes'
                        format: int32
                        type: integer
                      periodSeconds:
                        description: How often (in seconds) to perform the probe.
                          Default to 10 seconds. Minimum value is 1.
                        format: int32
                        type: integer
                      successThreshold:
                        description: Minimum consecutive successes for the probe to
                          be considered successful after having failed. Defaults to
                          1. Must be 1 for liveness and startup. Minimum value is
                          1.
                        format: int32
                        type: integer
                      tcpSocket:
                        description: TCPSocket specifies a connection to a TCP port.
                        properties:
                          host:
                            description: 'Optional: Host name to connect to, defaults
                              to the pod IP.'
                            type: string
                          port:
                            description: Number or name of the port to access on the
                              container. Number must be in the range 1 to 65535. Name
                              must be an IANA_SVC_NAME.
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        description: Optional duration in seconds the pod needs to
                          terminate gracefully upon probe failure. The grace period
                          is the duration in seconds after the processes running in
                          the pod are sent a termination signal and the time when
                          the processes are forcibly halted with a kill signal. Set
                          this value longer than the expected cleanup time for your
                          process. If this value is nil, the pod's terminationGracePeriodSeconds
                          will be used. Otherwise, this value overrides the value
                          provided by the pod spec. Value must be non-negative integer.
                          The value zero indicates stop immediately via the kill signal
                          (no opportunity to shut down). This is a beta field and
                          requires enabling ProbeTerminationGracePeriod feature gate.
                          Minimum value is 1. spec.terminationGracePeriodSeconds is
                          used if unset.
                        format: int64
                        type: integer
                      timeoutSeconds:
                        description: 'Number of seconds after which the probe times
                          out. Defaults to 1 second. Minimum value is 1. More info:
                          https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes'
                        format: int32
                        type: integer
                    type: object
                  migrate:
                    description: A command to run once from the same image, before
                      any replica starts.
                    items:
                      type: string
                    type: array
                  mode:
                    default: Idempotent
                    description: What the consumer claims to do. The verdict judges
                      this claim.
                    enum:
                    - Idempotent
                    - AtLeastOnce
                    - AsyncAck
                    - PulseCoupled
                    - CheckThenStore
                    - AtMostOnce
                    type: string
                  podSecurityContext:
                    description: The security context of the pods of the replicas
                      and of `migrate`.
                    nullable: true
                    properties:
                      appArmorProfile:
                        description: appArmorProfile is the AppArmor options to use
                          by the containers in this pod. Note that this field cannot
                          be set when spec.os.name is windows.
                        properties:
                          localhostProfile:
                            description: localhostProfile indicates a profile loaded
                              on the node that should be used. The profile must be
                              preconfigured on the node to work. Must match the loaded
                              name of the profile. Must be set if and only if type
                              is "Localhost".
                            type: string
                          type:
                            description: |-
                              type indicates which kind of AppArmor profile will be applied. Valid options are:
                                Localhost - a profile pre-loaded on the node.
                                RuntimeDefault - the container runtime's default profile.
                                Unconfined - no AppArmor enforcement.
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        description: |-
                          A special supplemental group that applies to all containers in a pod. Some volume types allow the Kubelet to change the ownership of that volume to be owned by the pod:

                          1. The owning GID will be the FSGroup 2. The setgid bit is set (new files created in the volume will be owned by FSGroup) 3. The permission bits are OR'd with rw-rw----

                          If unset, the Kubelet will not modify the ownership and permissions of any volume. Note that this field cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        description: 'fsGroupChangePolicy defines behavior of changing
                          ownership and permission of the volume before being exposed
                          inside Pod. This field will only apply to volume types which
                          support fsGroup based ownership(and permissions). It will
                          have no effect on ephemeral volume types such as: secret,
                          configmaps and emptydir. Valid values are "OnRootMismatch"
                          and "Always". If not specified, "Always" is used. Note that
                          this field cannot be set when spec.os.name is windows.'
                        type: string
                      runAsGroup:
                        description: The GID to run the entrypoint of the container
                          process. Uses runtime default if unset. May also be set
                          in SecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext
                          takes precedence for that container. Note that this field
                          cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      runAsNonRoot:
                        description: Indicates that the container must run as a non-root
                          user. If true, the Kubelet will validate the image at runtime
                          to ensure that it does not run as UID 0 (root) and fail
                          to start the container if it does. If unset or false, no
                          such validation will be performed. May also be set in SecurityContext.  If
                          set in both SecurityContext and PodSecurityContext, the
                          value specified in SecurityContext takes precedence.
                        type: boolean
                      runAsUser:
                        description: The UID to run the entrypoint of the container
                          process. Defaults to user specified in image metadata if
                          unspecified. May also be set in SecurityContext.  If set
                          in both SecurityContext and PodSecurityContext, the value
                          specified in SecurityContext takes precedence for that container.
                          Note that this field cannot be set when spec.os.name is
                          windows.
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        description: |-
                          seLinuxChangePolicy defines how the container's SELinux label is applied to all volumes used by the Pod. It has no effect on nodes that do not support SELinux or to volumes does not support SELinux. Valid values are "MountOption" and "Recursive".

                          "Recursive" means relabeling of all files on all Pod volumes by the container runtime. This may be slow for large volumes, but allows mixing privileged and unprivileged Pods sharing the same volume on the same node.

                          "MountOption" mounts all eligible Pod volumes with `-o context` mount option. This requires all Pods that share the same volume to use the same SELinux label. It is not possible to share the same volume among privileged and unprivileged Pods. Eligible volumes are in-tree FibreChannel and iSCSI volumes, and all CSI volumes whose CSI driver announces SELinux support by setting spec.seLinuxMount: true in their CSIDriver instance. Other volumes are always re-labelled recursively. "MountOption" value is allowed only when SELinuxMount feature gate is enabled.

                          If not specified and SELinuxMount feature gate is enabled, "MountOption" is used. If not specified and SELinuxMount feature gate is disabled, "MountOption" is used for ReadWriteOncePod volumes and "Recursive" for all other volumes.

                          This field affects only Pods that have SELinux label set, either in PodSecurityContext or in SecurityContext of all containers.

                          All Pods that use the same volume should use the same seLinuxChangePolicy, otherwise some pods can get stuck in ContainerCreating state. Note that this field cannot be set when spec.os.name is windows.
                        type: string
                      seLinuxOptions:
                        description: The SELinux context to be applied to all containers.
                          If unspecified, the container runtime will allocate a random
                          SELinux context for each container.  May also be set in
                          SecurityContext.  If set in both SecurityContext and PodSecurityContext,
                          the value specified in SecurityContext takes precedence
                          for that container. Note that this field cannot be set when
                          spec.os.name is windows.
                        properties:
                          level:
                            description: Level is SELinux level label that applies
                              to the container.
                            type: string
                          role:
                            description: Role is a SELinux role label that applies
                              to the container.
                            type: string
                          type:
                            description: Type is a SELinux type label that applies
                              to the container.
                            type: string
                          user:
                            description: User is a SELinux user label that applies
                              to the container.
                            type: string
                        type: object
                      seccompProfile:
                        description: The seccomp options to use by the containers
                          in this pod. Note that this field cannot be set when spec.os.name
                          is windows.
                        properties:
                          localhostProfile:
                            description: localhostProfile indicates a profile defined
                              in a file on the node should be used. The profile must
                              be preconfigured on the node to work. Must be a descending
                              path, relative to the kubelet's configured seccomp profile
                              location. Must be set if type is "Localhost". Must NOT
                              be set for any other type.
                            type: string
                          type:
                            description: |-
                              type indicates which kind of seccomp profile will be applied. Valid options are:

                              Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        description: A list of groups applied to the first process
                          run in each container, in addition to the container's primary
                          GID and fsGroup (if specified).  If the SupplementalGroupsPolicy
                          feature is enabled, the supplementalGroupsPolicy field determines
                          whether these are in addition to or instead of any group
                          memberships defined in the container image. If unspecified,
                          no additional groups are added, though group memberships
                          defined in the container image may still be used, depending
                          on the supplementalGroupsPolicy field. Note that this field
                          cannot be set when spec.os.name is windows.
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        description: Defines how supplemental groups of the first
                          container processes are calculated. Valid values are "Merge"
                          and "Strict". If not specified, "Merge" is used. (Alpha)
                          Using the field requires the SupplementalGroupsPolicy feature
                          gate to be enabled and the container runtime must implement
                          support for this feature. Note that this field cannot be
                          set when spec.os.name is windows.
                        type: string
                      sysctls:
                        description: Sysctls hold a list of namespaced sysctls used
                          for the pod. Pods with unsupported sysctls (by the container
                          runtime) might fail to launch. Note that this field cannot
                          be set when spec.os.name is windows.
                        items:
                          description: Sysctl defines a kernel parameter to be set
                          properties:
                            name:
                              description: Name of a property to set
                              type: string
                            value:
                              description: Value of a property to set
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        description: The Windows specific settings applied to all
                          containers. If unspecified, the options within a container's
                          SecurityContext will be used. If set in both SecurityContext
                          and PodSecurityContext, the value specified in SecurityContext
                          takes precedence. Note that this field cannot be set when
                          spec.os.name is linux.
                        properties:
                          gmsaCredentialSpec:
                            description: GMSACredentialSpec is where the GMSA admission
                              webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                              inlines the contents of the GMSA credential spec named
                              by the GMSACredentialSpecName field.
                            type: string
                          gmsaCredentialSpecName:
                            description: GMSACredentialSpecName is the name of the
                              GMSA credential spec to use.
                            type: string
                          hostProcess:
                            description: HostProcess determines if a container should
                              be run as a 'Host Process' container. All of a Pod's
                              containers must have the same effective HostProcess
                              value (it is not allowed to have a mix of HostProcess
                              containers and non-HostProcess containers). In addition,
                              if HostProcess is true then HostNetwork must also be
                              set to true.
                            type: boolean
                          runAsUserName:
                            description: The UserName in Windows to run the entrypoint
                              of the container process. Defaults to the user specified
                              in image metadata if unspecified. May also be set in
                              PodSecurityContext. If set in both SecurityContext and
                              PodSecurityContext, the value specified in SecurityContext
                              takes precedence.
                            type: string
                        type: object
                    type: object
                  port:
                    description: 'With `broker.kind: HTTP`, the port on which it takes
                      webhooks. It gets this as `PORT` too.'
                    format: uint16
                    maximum: 65535
                    minimum: 1
                    nullable: true
                    type: integer
                  replicas:
                    default: 2
                    description: How many copies run at once. `Overlap` needs two.
                    format: uint32
                    maximum: 8
                    minimum: 1
                    type: integer
                  resources:
                    description: The consumer's compute resources.
                    nullable: true
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                          This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: Name must match the name of one entry in
                                pod.spec.resourceClaims of the Pod where this field
                                is used. It makes that resource available inside a
                                container.
                              type: string
                            request:
                              description: Request is the name chosen for a request
                                in the referenced claim. If empty, everything from
                                the claim is made available, otherwise only the result
                                of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Limits describes the maximum amount of compute
                          resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Requests describes the minimum amount of compute
                          resources required. If Requests is omitted for a container,
                          it defaults to Limits if that is explicitly specified, otherwise
                          to an implementation-defined value. Requests cannot exceed
                          Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                    type: object
                  securityContext:
                    description: The container's security context. Without one, the
                      image runs as a plain Deployment would run it.
                    nullable: true
                    properties:
                      allowPrivilegeEscalation:
                        description: 'AllowPrivilegeEscalation controls whether a
                          process can gain more privileges than its parent process.
                          This bool directly controls if the no_new_privs flag will
                          be set on the container process. AllowPrivilegeEscalation
                          is true always when the container is: 1) run as Privileged
                          2) has CAP_SYS_ADMIN Note that this field cannot be set
                          when spec.os.name is windows.'
                        type: boolean
                      appArmorProfile:
                        description: appArmorProfile is the AppArmor options to use
                          by this container. If set, this profile overrides the pod's
                          appArmorProfile. Note that this field cannot be set when
                          spec.os.name is windows.
                        properties:
                          localhostProfile:
                            description: localhostProfile indicates a profile loaded
                              on the node that should be used. The profile must be
                              preconfigured on the node to work. Must match the loaded
                              name of the profile. Must be set if and only if type
                              is "Localhost".
                            type: string
                          type:
                            description: |-
                              type indicates which kind of AppArmor profile will be applied. Valid options are:
                                Localhost - a profile pre-loaded on the node.
                                RuntimeDefault - the container runtime's default profile.
                                Unconfined - no AppArmor enforcement.
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        description: The capabilities to add/drop when running containers.
                          Defaults to the default set of capabilities granted by the
                          container runtime. Note that this field cannot be set when
                          spec.os.name is windows.
                        properties:
                          add:
                            description: Added capabilities
                            items:
                              type: string
                            type: array
                          drop:
                            description: Removed capabilities
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        description: Run container in privileged mode. Processes in
                          privileged containers are essentially equivalent to root
                          on the host. Defaults to false. Note that this field cannot
                          be set when spec.os.name is windows.
                        type: boolean
                      procMount:
                        description: procMount denotes the type of proc mount to use
                          for the containers. The default value is Default which uses
                          the container runtime defaults for readonly paths and masked
                          paths. This requires the ProcMountType feature flag to be
                          enabled. Note that this field cannot be set when spec.os.name
                          is windows.
                        type: string
                      readOnlyRootFilesystem:
                        description: Whether this container has a read-only root filesystem.
                          Default is false. Note that this field cannot be set when
                          spec.os.name is windows.
                        type: boolean
                      runAsGroup:
                        description: The GID to run the entrypoint of the container
                          process. Uses runtime default if unset. May also be set
                          in PodSecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext
                          takes precedence. Note that this field cannot be set when
                          spec.os.name is windows.
                        format: int64
                        type: integer
                      runAsNonRoot:
                        description: Indicates that the container must run as a non-root
                          user. If true, the Kubelet will validate the image at runtime
                          to ensure that it does not run as UID 0 (root) and fail
                          to start the container if it does. If unset or false, no
                          such validation will be performed. May also be set in PodSecurityContext.  If
                          set in both SecurityContext and PodSecurityContext, the
                          value specified in SecurityContext takes precedence.
                        type: boolean
                      runAsUser:
                        description: The UID to run the entrypoint of the container
                          process. Defaults to user specified in image metadata if
                          unspecified. May also be set in PodSecurityContext.  If
                          set in both SecurityContext and PodSecurityContext, the
                          value specified in SecurityContext takes precedence. Note
                          that this field cannot be set when spec.os.name is windows.
                        format: int64
                        type: integer
                      seLinuxOptions:
                        description: The SELinux context to be applied to the container.
                          If unspecified, the container runtime will allocate a random
                          SELinux context for each container.  May also be set in
                          PodSecurityContext.  If set in both SecurityContext and
                          PodSecurityContext, the value specified in SecurityContext
                          takes precedence. Note that this field cannot be set when
                          spec.os.name is windows.
                        properties:
                          level:
                            description: Level is SELinux level label that applies
                              to the container.
                            type: string
                          role:
                            description: Role is a SELinux role label that applies
                              to the container.
                            type: string
                          type:
                            description: Type is a SELinux type label that applies
                              to the container.
                            type: string
                          user:
                            description: User is a SELinux user label that applies
                              to the container.
                            type: string
                        type: object
                      seccompProfile:
                        description: The seccomp options to use by this container.
                          If seccomp options are provided at both the pod & container
                          level, the container options override the pod options. Note
                          that this field cannot be set when spec.os.name is windows.
                        properties:
                          localhostProfile:
                            description: localhostProfile indicates a profile defined
                              in a file on the node should be used. The profile must
                              be preconfigured on the node to work. Must be a descending
                              path, relative to the kubelet's configured seccomp profile
                              location. Must be set if type is "Localhost". Must NOT
                              be set for any other type.
                            type: string
                          type:
                            description: |-
                              type indicates which kind of seccomp profile will be applied. Valid options are:

                              Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        description: The Windows specific settings applied to all
                          containers. If unspecified, the options from the PodSecurityContext
                          will be used. If set in both SecurityContext and PodSecurityContext,
                          the value specified in SecurityContext takes precedence.
                          Note that this field cannot be set when spec.os.name is
                          linux.
                        properties:
                          gmsaCredentialSpec:
                            description: GMSACredentialSpec is where the GMSA admission
                              webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                              inlines the contents of the GMSA credential spec named
                              by the GMSACredentialSpecName field.
                            type: string
                          gmsaCredentialSpecName:
                            description: GMSACredentialSpecName is the name of the
                              GMSA credential spec to use.
                            type: string
                          hostProcess:
                            description: HostProcess determines if a container should
                              be run as a 'Host Process' container. All of a Pod's
                              containers must have the same effective HostProcess
                              value (it is not allowed to have a mix of HostProcess
                              containers and non-HostProcess containers). In addition,
                              if HostProcess is true then HostNetwork must also be
                              set to true.
                            type: boolean
                          runAsUserName:
                            description: The UserName in Windows to run the entrypoint
                              of the container process. Defaults to the user specified
                              in image metadata if unspecified. May also be set in
                              PodSecurityContext. If set in both SecurityContext and
                              PodSecurityContext, the value specified in SecurityContext
                              takes precedence.
                            type: string
                        type: object
                    type: object
                  volumeMounts:
                    description: Where those volumes are mounted, as on a container.
                    items:
                      description: Where the consumer finds a volume.
                      properties:
                        mountPath:
                          description: The absolute path in the container.
                          type: string
                        name:
                          description: The volume's name.
                          type: string
                        readOnly:
                          description: Whether writes are refused.
                          type: boolean
                        subPath:
                          description: The one file or folder of the volume to mount.
                            The default is all of it.
                          nullable: true
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  volumes:
                    description: Volumes of the kinds `emptyDir`, `configMap` and
                      `secret`, as on a pod.
                    items:
                      description: A volume of the consumer's pods. It has exactly
                        one of `emptyDir`, `configMap` and `secret`.
                      properties:
                        configMap:
                          description: The keys of a ConfigMap, as files.
                          nullable: true
                          properties:
                            defaultMode:
                              description: 'defaultMode is optional: mode bits used
                                to set permissions on created files by default. Must
                                be an octal value between 0000 and 0777 or a decimal
                                value between 0 and 511. YAML accepts both octal and
                                decimal values, JSON requires decimal values for mode
                                bits. Defaults to 0644. Directories within the path
                                are not affected by this setting. This might be in
                                conflict with other options that affect the file mode,
                                like fsGroup, and the result can be other mode bits
                                set.'
                              format: int32
                              type: integer
                            items:
                              description: items if unspecified, each key-value pair
                                in the Data field of the referenced ConfigMap will
                                be projected into the volume as a file whose name
                                is the key and content is the value. If specified,
                                the listed keys will be projected into the specified
                                paths, and unlisted keys will not be present. If a
                                key is specified which is not present in the ConfigMap,
                                the volume setup will error unless it is marked optional.
                                Paths must be relative and may not contain the '..'
                                path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: 'mode is Optional: mode bits used
                                      to set permissions on this file. Must be an
                                      octal value between 0000 and 0777 or a decimal
                                      value between 0 and 511. YAML accepts both octal
                                      and decimal values, JSON requires decimal values
                                      for mode bits. If not specified, the volume
                                      defaultMode will be used. This might be in conflict
                                      with other options that affect the file mode,
                                      like fsGroup, and the result can be other mode
                                      bits set.'
                                    format: int32
                                    type: integer
                                  path:
                                    description: path is the relative path of the
                                      file to map the key to. May not be an absolute
                                      path. May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              description: 'Name of the referent. This field is effectively
                                required, but due to backwards compatibility is allowed
                                to be empty. Instances of this type with an empty
                                value here are almost certainly wrong. More info:
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                            optional:
                              description: optional specify whether the ConfigMap
                                or its keys must be defined
                              type: boolean
                          required:
                          - name
                          type: object
                        emptyDir:
                          description: An empty folder. A crash loses what it holds,
                            as the loss of a pod does.
                          nullable: true
                          properties:
                            medium:
                              description: 'medium represents what type of storage
                                medium should back this directory. The default is
                                "" which means to use the node''s default medium.
                                Must be an empty string (default) or Memory. More
                                info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir'
                              type: string
                            sizeLimit:
                              description: 'sizeLimit is the total amount of local
                                storage required for this EmptyDir volume. The size
                                limit is also applicable for memory medium. The maximum
                                usage on memory medium EmptyDir would be the minimum
                                value between the SizeLimit specified here and the
                                sum of memory limits of all containers in a pod. The
                                default is nil which means that the limit is undefined.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir'
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        name:
                          description: The name by which `volumeMounts` refers to
                            it.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        secret:
                          description: The keys of a Secret, as files.
                          nullable: true
                          properties:
                            defaultMode:
                              description: 'defaultMode is Optional: mode bits used
                                to set permissions on created files by default. Must
                                be an octal value between 0000 and 0777 or a decimal
                                value between 0 and 511. YAML accepts both octal and
                                decimal values, JSON requires decimal values for mode
                                bits. Defaults to 0644. Directories within the path
                                are not affected by this setting. This might be in
                                conflict with other options that affect the file mode,
                                like fsGroup, and the result can be other mode bits
                                set.'
                              format: int32
                              type: integer
                            items:
                              description: items If unspecified, each key-value pair
                                in the Data field of the referenced Secret will be
                                projected into the volume as a file whose name is
                                the key and content is the value. If specified, the
                                listed keys will be projected into the specified paths,
                                and unlisted keys will not be present. If a key is
                                specified which is not present in the Secret, the
                                volume setup will error unless it is marked optional.
                                Paths must be relative and may not contain the '..'
                                path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: 'mode is Optional: mode bits used
                                      to set permissions on this file. Must be an
                                      octal value between 0000 and 0777 or a decimal
                                      value between 0 and 511. YAML accepts both octal
                                      and decimal values, JSON requires decimal values
                                      for mode bits. If not specified, the volume
                                      defaultMode will be used. This might be in conflict
                                      with other options that affect the file mode,
                                      like fsGroup, and the result can be other mode
                                      bits set.'
                                    format: int32
                                    type: integer
                                  path:
                                    description: path is the relative path of the
                                      file to map the key to. May not be an absolute
                                      path. May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              description: optional field specify whether the Secret
                                or its keys must be defined
                              type: boolean
                            secretName:
                              description: 'secretName is the name of the secret in
                                the pod''s namespace to use. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret'
                              type: string
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                type: object
                x-kubernetes-validations:
                - message: set exactly one of image and deployment
                  rule: has(self.image) != has(self.deployment)
              database:
                description: The throwaway database of each run.
                properties:
                  aliases:
                    description: Host names that lead to the database, for an image
                      that hard-codes one.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    type: array
                  image:
                    description: An image to use in place of the operator's default.
                      It must behave as the official one does.
                    minLength: 1
                    nullable: true
                    type: string
                  initSql:
                    description: SQL to run before the consumer starts, after `initSqlFrom`.
                      Either may hold the output of `pg_dump` or `mysqldump`, or migrations,
                      whose Down sections are left out.
                    maxLength: 262144
                    nullable: true
                    type: string
                  initSqlFrom:
                    description: ConfigMaps that hold SQL to run before the consumer
                      starts, in this order.
                    items:
                      description: A ConfigMap in the experiment's namespace, or one
                        key of it.
                      properties:
                        key:
                          description: The key. Without one, all `.sql` keys run in
                            a migration tool's order, less those that undo.
                          minLength: 1
                          nullable: true
                          type: string
                        name:
                          description: The ConfigMap's name.
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  kind:
                    default: PostgreSQL
                    description: '`PostgreSQL` or `MySQL`. For MariaDB, set `MySQL`
                      and an `image`.'
                    enum:
                    - PostgreSQL
                    - MySQL
                    type: string
                  name:
                    description: The database to create, for an image that hard-codes
                      its name.
                    minLength: 1
                    nullable: true
                    type: string
                  password:
                    description: 'That user''s password. It guards only the sandbox:
                      never put a real one here.'
                    minLength: 1
                    nullable: true
                    type: string
                  resources:
                    description: The database's compute resources.
                    nullable: true
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                          This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: Name must match the name of one entry in
                                pod.spec.resourceClaims of the Pod where this field
                                is used. It makes that resource available inside a
                                container.
                              type: string
                            request:
                              description: Request is the name chosen for a request
                                in the referenced claim. If empty, everything from
                                the claim is made available, otherwise only the result
                                of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Limits describes the maximum amount of compute
                          resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of
                            a number. It provides convenient marshaling/unmarshaling
                            in JSON and YAML, in addition to String() and AsInt64()
                            accessors.\n\nThe serialization format is:\n\n``` <quantity>
                            \       ::= <signedNumber><suffix>\n\n\t(Note that <suffix>
                            may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>
                            \          ::= 0 | 1 | ... | 9 <digits>          ::= <digit>
                            | <digit><digits> <number>          ::= <digits> | <digits>.<digits>
                            | <digits>. | .<digits> <sign>            ::= \"+\" |
                            \"-\" <signedNumber>    ::= <number> | <sign><number>
                            <suffix>          ::= <binarySI> | <decimalExponent> |
                            <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti |
                            Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                            \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                            that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent>
                            ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                            matter which of the three exponent forms is used, no quantity
                            may represent a number greater than 2^63-1 in magnitude,
                            nor may it have more than 3 decimal places. Numbers larger
                            or more precise will be capped or rounded up. (E.g.: 0.1m
                            will rounded up to 1m.) This may be extended in the future
                            if we require larger or smaller quantities.\n\nWhen a
                            Quantity is parsed from a string, it will remember the
                            type of suffix it had, and will use the same type again
                            when it is serialized.\n\nBefore serializing, Quantity
                            will be put in \"canonical form\". This means that Exponent/suffix
                            will be adjusted up or down (with a corresponding increase
                            or decrease in Mantissa) such that:\n\n- No precision
                            is lost - No fractional digits will be emitted - The exponent
                            (or suffix) is as large as possible.\n\nThe sign will
                            be omitted unless the number is negative.\n\nExamples:\n\n-
                            1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized
                            as \"1536Mi\"\n\nNote that the quantity will NEVER be
                            internally represented by a floating point number. That
                            is the whole point of this exercise.\n\nNon-canonical
                            values will still parse as long as they are well formed,
                            but will be re-emitted in their canonical form. (So always
                            use canonical form, or don't diff.)\n\nThis format is
                            intended to make it difficult to use these numbers without
                            writing some sort of special handling code in the hopes
                            that that will cause implementors to also use a fixed
                            point implementation."
                          x-kubernetes-int-or-string: true
                        description: 'Requests describes the minimum amount of compute
                          resources required. If Requests is omitted for a container,
                          it defaults to Limits if that is explicitly specified, otherwise
                          to an implementation-defined value. Requests cannot exceed
                          Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                        type: object
                    type: object
                  seedSql:
                    description: 'SQL to run once, when the consumer is ready: rows
                      for the tables that it makes as it starts.'
                    maxLength: 262144
                    nullable: true
                    type: string
                  tls:
                    description: Whether consumers reach it over TLS. `$(CA_FILE)`
                      is the authority to trust.
                    type: boolean
                  user:
                    description: The user to create, for an image that hard-codes
                      one.
                    minLength: 1
                    nullable: true
                    type: string
                type: object
              effects:
                description: Effects that add to those that Collider finds, or that
                  set the key or the guarantee of a found one.
                items:
                  description: Adds a number to the effects that Collider finds, or
                    sets the key or the guarantee of a found one. It has one of `query`,
                    `http`, `mail`, `publish` and `redis`.
                  properties:
                    guarantee:
                      description: How often an effect may happen for one message.
                      enum:
                      - ExactlyOnce
                      - AtLeastOnce
                      - AtMostOnce
                      nullable: true
                      type: string
                    http:
                      description: Calls to an HTTP stub or companion.
                      nullable: true
                      properties:
                        key:
                          description: The header, or the field of a JSON or form
                            body, by which the far side recognizes a repeat. The default
                            is the stub's `key`.
                          maxLength: 128
                          minLength: 1
                          nullable: true
                          type: string
                        method:
                          description: The method. Without one, all count but `GET`,
                            `HEAD` and `OPTIONS`.
                          maxLength: 32
                          minLength: 1
                          nullable: true
                          type: string
                        path:
                          description: The path, without a query. `*` stands for one
                            segment, and the message's placeholders for their values.
                          maxLength: 1024
                          minLength: 1
                          nullable: true
                          type: string
                        to:
                          description: The name of the stub or the companion.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - to
                      type: object
                    mail:
                      description: Mail to an SMTP stub or companion.
                      nullable: true
                      properties:
                        to:
                          description: The name of the stub or the companion.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - to
                      type: object
                    name:
                      description: What reports call this effect.
                      maxLength: 63
                      minLength: 1
                      type: string
                    publish:
                      description: Messages that the consumer publishes.
                      nullable: true
                      properties:
                        destination:
                          description: The queue, routing key or exchange, the subject,
                            or the topic.
                          maxLength: 255
                          minLength: 1
                          type: string
                        key:
                          description: The header, or the field of a JSON body, by
                            which readers recognize a repeat. The default is any well-known
                            message id.
                          maxLength: 128
                          minLength: 1
                          nullable: true
                          type: string
                      required:
                      - destination
                      type: object
                    query:
                      description: 'SQL that returns one number: a count, or a total.
                        It may hold the message''s placeholders.'
                      maxLength: 16384
                      minLength: 1
                      nullable: true
                      type: string
                    redis:
                      description: A number that a Redis companion keeps.
                      nullable: true
                      properties:
                        command:
                          description: A command that returns one number, such as
                            `[GET, total]`. A missing key counts as 0. Its words may
                            hold the message's placeholders.
                          items:
                            maxLength: 16384
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                        to:
                          description: The name of the companion. Its first port is
                            asked.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - command
                      - to
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of query, http, mail, publish and redis
                    rule: '[has(self.query), has(self.http), has(self.mail), has(self.publish),
                      has(self.redis)].filter(set, set).size() == 1'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              failFast:
                description: Plays the likeliest scenarios first, and ends the run
                  at its first violation.
                type: boolean
              fastForward:
                default: true
                description: Makes the broker give a message up at once. `false` waits
                  out its real timeouts.
                type: boolean
              faults:
                description: The faults to play. With none, a run plays all that a
                  broker, a database or a peer may do, and searches.
                items:
                  description: One entry of the fault schedule.
                  properties:
                    after:
                      description: Strikes on the clock instead, this long after the
                        publish.
                      maxLength: 32
                      nullable: true
                      type: string
                      x-kubernetes-validations:
                      - message: write a number and a unit (ms, s, m or h), as in
                          500ms or 1m30s
                        rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                    at:
                      description: Where in the handling of a message a fault strikes.
                      enum:
                      - EveryStep
                      - BeforeStore
                      - AfterStore
                      - BeforeAck
                      - AfterAck
                      nullable: true
                      type: string
                    duration:
                      description: The least time for which a link stays down, or
                        a step is delayed. The default is `0s`, and `3s` for `DatabaseOutage`.
                      maxLength: 32
                      nullable: true
                      type: string
                      x-kubernetes-validations:
                      - message: write a number and a unit (ms, s, m or h), as in
                          500ms or 1m30s
                        rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                    kind:
                      description: What goes wrong.
                      enum:
                      - Disconnect
                      - Crash
                      - Overlap
                      - DatabaseDisconnect
                      - Terminate
                      - DuplicatePublish
                      - BrokerRestart
                      - Replay
                      - Race
                      - Reorder
                      - Burst
                      - DatabaseOutage
                      - ErrorReply
                      - Delay
                      - Revoke
                      - KillChild
                      - FirstMessage
                      - Hang
                      - Poison
                      type: string
                    repeat:
                      description: How many times the same message is hit. The default
                        is 1.
                      format: uint32
                      maximum: 10
                      minimum: 1
                      nullable: true
                      type: integer
                    scenario:
                      description: Replays one scenario of an earlier run instead,
                        such as `disconnect-before-ack`.
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      type: string
                    toxics:
                      description: Toxiproxy toxics that apply for the length of the
                        scenario.
                      items:
                        description: A Toxiproxy toxic.
                        properties:
                          attributes:
                            additionalProperties:
                              format: int64
                              type: integer
                            description: 'Toxiproxy''s attributes for this type, such
                              as `latency: 100`.'
                            type: object
                          link:
                            default: Broker
                            description: The connection that it acts on.
                            enum:
                            - Broker
                            - Database
                            type: string
                          stream:
                            default: downstream
                            description: '`downstream` acts on data towards the consumer,
                              `upstream` on data from it.'
                            enum:
                            - downstream
                            - upstream
                            type: string
                          toxicity:
                            default: 1
                            description: The chance that it applies to a connection.
                            format: double
                            maximum: 1
                            minimum: 0
                            type: number
                          type:
                            description: Toxiproxy's name for the toxic.
                            enum:
                            - latency
                            - bandwidth
                            - slicer
                            - slow_close
                            - limit_data
                            - timeout
                            - reset_peer
                            type: string
                        required:
                        - type
                        type: object
                      maxItems: 16
                      type: array
                  required:
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: set at most one of at, after and scenario
                    rule: '(has(self.at) ? 1 : 0) + (has(self.after) ? 1 : 0) + (has(self.scenario)
                      ? 1 : 0) <= 1'
                maxItems: 64
                type: array
              historyLimit:
                description: How many finished runs to keep. The latest violating
                  run is kept besides. The default is 5.
                format: uint32
                maximum: 100
                minimum: 1
                nullable: true
                type: integer
              ignore:
                description: 'What may differ after a fault: a table, a column (`table.column`),
                  a path inside JSON, a stub, a companion, a pattern of Redis keys,
                  a destination, or a host or an address that the consumer dials.'
                items:
                  maxLength: 255
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              message:
                description: The message that each scenario publishes. Set this or
                  `messages`.
                properties:
                  body:
                    description: The body, as text.
                    maxLength: 4194304
                    nullable: true
                    type: string
                  bodyBase64:
                    description: A binary body. Each nil UUID in text form becomes
                      the message's UUID.
                    maxLength: 4194304
                    nullable: true
                    type: string
                  destination:
                    description: The queue or routing key, the subject, the topic,
                      or a webhook's path. Without one, it is what the consumer subscribes
                      to.
                    maxLength: 255
                    type: string
                  encode:
                    description: The schema with which a JSON `body` is sent as Protobuf
                      or Avro.
                    nullable: true
                    properties:
                      avro:
                        description: The text of an Avro schema.
                        maxLength: 262144
                        minLength: 1
                        nullable: true
                        type: string
                      imports:
                        additionalProperties:
                          type: string
                        description: The text of each file that `protobuf` imports,
                          by its path. The well-known types need no entry.
                        maxProperties: 64
                        type: object
                      protobuf:
                        description: The text of a `.proto` file.
                        maxLength: 262144
                        minLength: 1
                        nullable: true
                        type: string
                      registry:
                        description: The name of an HTTP stub that plays a schema
                          registry. The body then gets Confluent's framing, and the
                          stub serves the schema.
                        maxLength: 63
                        minLength: 1
                        nullable: true
                        type: string
                      type:
                        description: The Protobuf message to use. It is needed only
                          if the body fits several of the file's messages.
                        maxLength: 255
                        minLength: 1
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of protobuf and avro
                      rule: has(self.protobuf) != has(self.avro)
                  exchange:
                    description: The RabbitMQ exchange. Without one, the destination
                      is a queue, or else a routing key that the consumer has bound.
                    nullable: true
                    type: string
                  given:
                    description: SQL that runs before the first message of each story,
                      with this message's placeholders.
                    maxLength: 16384
                    minLength: 1
                    nullable: true
                    type: string
                  headers:
                    additionalProperties:
                      type: string
                    description: Headers. Collider adds none of its own. On SQS they
                      are message attributes.
                    maxProperties: 64
                    type: object
                  key:
                    description: The Kafka record's key, or the message group in a
                      FIFO queue of SQS.
                    nullable: true
                    type: string
                  properties:
                    description: AMQP properties, for RabbitMQ.
                    properties:
                      appId:
                        description: The publishing application.
                        nullable: true
                        type: string
                      contentEncoding:
                        description: The encoding of the body.
                        nullable: true
                        type: string
                      contentType:
                        description: The MIME type of the body.
                        nullable: true
                        type: string
                      correlationId:
                        description: The correlation id.
                        nullable: true
                        type: string
                      deliveryMode:
                        description: 1 for a transient message, 2 for a persistent
                          one.
                        format: uint8
                        maximum: 2
                        minimum: 1
                        nullable: true
                        type: integer
                      expiration:
                        description: The time to live, in milliseconds.
                        nullable: true
                        type: string
                      messageId:
                        description: The message id, often `$(UUID)`.
                        nullable: true
                        type: string
                      priority:
                        description: The priority.
                        format: uint8
                        maximum: 255
                        minimum: 0
                        nullable: true
                        type: integer
                      replyTo:
                        description: Where replies go.
                        nullable: true
                        type: string
                      timestamp:
                        description: Seconds since the Unix epoch.
                        format: uint64
                        minimum: 0
                        nullable: true
                        type: integer
                      type:
                        description: The message type.
                        nullable: true
                        type: string
                      userId:
                        description: The publishing user.
                        nullable: true
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of body and bodyBase64
                  rule: has(self.body) != has(self.bodyBase64)
              messages:
                description: The messages of one story, in their order. Each is tested
                  in the state that the earlier ones leave.
                items:
                  description: A message that scenarios publish. Its texts may hold
                    `$(UUID)`, `$(ID)`, `$(NOW)`, `$(NOW_MS)`, `$(ENTITY)`, `$(ENTITY_ID)`
                    and `$(SEQ)`.
                  properties:
                    body:
                      description: The body, as text.
                      maxLength: 4194304
                      nullable: true
                      type: string
                    bodyBase64:
                      description: A binary body. Each nil UUID in text form becomes
                        the message's UUID.
                      maxLength: 4194304
                      nullable: true
                      type: string
                    destination:
                      description: The queue or routing key, the subject, the topic,
                        or a webhook's path. Without one, it is what the consumer
                        subscribes to.
                      maxLength: 255
                      type: string
                    encode:
                      description: The schema with which a JSON `body` is sent as
                        Protobuf or Avro.
                      nullable: true
                      properties:
                        avro:
                          description: The text of an Avro schema.
                          maxLength: 262144
                          minLength: 1
                          nullable: true
                          type: string
                        imports:
                          additionalProperties:
                            type: string
                          description: The text of each file that `protobuf` imports,
                            by its path. The well-known types need no entry.
                          maxProperties: 64
                          type: object
                        protobuf:
                          description: The text of a `.proto` file.
                          maxLength: 262144
                          minLength: 1
                          nullable: true
                          type: string
                        registry:
                          description: The name of an HTTP stub that plays a schema
                            registry. The body then gets Confluent's framing, and
                            the stub serves the schema.
                          maxLength: 63
                          minLength: 1
                          nullable: true
                          type: string
                        type:
                          description: The Protobuf message to use. It is needed only
                            if the body fits several of the file's messages.
                          maxLength: 255
                          minLength: 1
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of protobuf and avro
                        rule: has(self.protobuf) != has(self.avro)
                    exchange:
                      description: The RabbitMQ exchange. Without one, the destination
                        is a queue, or else a routing key that the consumer has bound.
                      nullable: true
                      type: string
                    given:
                      description: SQL that runs before the first message of each
                        story, with this message's placeholders.
                      maxLength: 16384
                      minLength: 1
                      nullable: true
                      type: string
                    headers:
                      additionalProperties:
                        type: string
                      description: Headers. Collider adds none of its own. On SQS
                        they are message attributes.
                      maxProperties: 64
                      type: object
                    key:
                      description: The Kafka record's key, or the message group in
                        a FIFO queue of SQS.
                      nullable: true
                      type: string
                    properties:
                      description: AMQP properties, for RabbitMQ.
                      properties:
                        appId:
                          description: The publishing application.
                          nullable: true
                          type: string
                        contentEncoding:
                          description: The encoding of the body.
                          nullable: true
                          type: string
                        contentType:
                          description: The MIME type of the body.
                          nullable: true
                          type: string
                        correlationId:
                          description: The correlation id.
                          nullable: true
                          type: string
                        deliveryMode:
                          description: 1 for a transient message, 2 for a persistent
                            one.
                          format: uint8
                          maximum: 2
                          minimum: 1
                          nullable: true
                          type: integer
                        expiration:
                          description: The time to live, in milliseconds.
                          nullable: true
                          type: string
                        messageId:
                          description: The message id, often `$(UUID)`.
                          nullable: true
                          type: string
                        priority:
                          description: The priority.
                          format: uint8
                          maximum: 255
                          minimum: 0
                          nullable: true
                          type: integer
                        replyTo:
                          description: Where replies go.
                          nullable: true
                          type: string
                        timestamp:
                          description: Seconds since the Unix epoch.
                          format: uint64
                          minimum: 0
                          nullable: true
                          type: integer
                        type:
                          description: The message type.
                          nullable: true
                          type: string
                        userId:
                          description: The publishing user.
                          nullable: true
                          type: string
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of body and bodyBase64
                    rule: has(self.body) != has(self.bodyBase64)
                maxItems: 8
                minItems: 1
                type: array
              parallelism:
                description: How many sandboxes share a run's scenarios. The default
                  is 1 on a cluster, and as many as the machine has room for in a
                  local run.
                format: uint32
                maximum: 32
                minimum: 1
                nullable: true
                type: integer
              pods:
                description: Settings for every pod of a run.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to add. Those under `collider.dev/` are
                      reserved.
                    type: object
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      description: LocalObjectReference contains enough information
                        to let you locate the referenced object inside the same namespace.
                      properties:
                        name:
                          description: 'Name of the referent. This field is effectively
                            required, but due to backwards compatibility is allowed
                            to be empty. Instances of this type with an empty value
                            here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to add. Those under `collider.dev/` are reserved.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  priorityClassName:
                    description: The pods' priority class.
                    nullable: true
                    type: string
                  tolerations:
                    description: Taints to tolerate.
                    items:
                      description: The pod this Toleration is attached to tolerates
                        any taint that matches the triple <key,value,effect> using
                        the matching operator <operator>.
                      properties:
                        effect:
                          description: Effect indicates the taint effect to match.
                            Empty means match all taint effects. When specified, allowed
                            values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Key is the taint key that the toleration applies
                            to. Empty means match all taint keys. If the key is empty,
                            operator must be Exists; this combination means to match
                            all values and all keys.
                          type: string
                        operator:
                          description: Operator represents a key's relationship to
                            the value. Valid operators are Exists and Equal. Defaults
                            to Equal. Exists is equivalent to wildcard for value,
                            so that a pod can tolerate all taints of a particular
                            category.
                          type: string
                        tolerationSeconds:
                          description: TolerationSeconds represents the period of
                            time the toleration (which must be of effect NoExecute,
                            otherwise this field is ignored) tolerates the taint.
                            By default, it is not set, which means tolerate the taint
                            forever (do not evict). Zero and negative values will
                            be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: Value is the taint value the toleration matches
                            to. If the operator is Exists, the value should be empty,
                            otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                type: object
              ports:
                description: Further ports that lead to the servers, for a consumer
                  that does not dial the usual ones.
                items:
                  description: A further port at which the consumer reaches a server,
                    as a compose file publishes one.
                  properties:
                    published:
                      description: The port that the consumer dials, at `localhost`
                        or at the server's own names.
                      format: uint16
                      maximum: 65535
                      minimum: 1
                      type: integer
                    target:
                      description: The usual port of the broker or the database, or
                        that of a companion or a stub.
                      format: uint16
                      maximum: 65535
                      minimum: 1
                      type: integer
                  required:
                  - published
                  - target
                  type: object
                maxItems: 16
                type: array
              schedule:
                description: 'When to run again: a cron line of five fields, or a
                  name such as `@hourly`.'
                maxLength: 128
                minLength: 1
                nullable: true
                type: string
              search:
                description: The search for bugs that take several faults. It is on
                  unless `faults` is set; then `{}` turns it on.
                nullable: true
                properties:
                  budget:
                    description: How long a run spends on scenarios of several faults.
                      The default is `5m`.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write a number and a unit (ms, s, m or h), as in 500ms
                        or 1m30s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                  faults:
                    description: The most faults that strike one message. The default
                      is 2.
                    format: uint32
                    maximum: 3
                    minimum: 1
                    nullable: true
                    type: integer
                type: object
              skip:
                description: Kinds and scenarios that are left out, because their
                  findings are accepted. The verdict lists them.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              stubs:
                description: HTTP and mail services that Collider plays itself. Each
                  call is a step.
                items:
                  description: A service that Collider plays itself, such as a payment
                    provider or a mail server.
                  properties:
                    aliases:
                      description: More host names that lead to it, for an image that
                        hard-codes one.
                      items:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      maxItems: 16
                      type: array
                    guarantee:
                      description: How often an effect may happen for one message.
                      enum:
                      - ExactlyOnce
                      - AtLeastOnce
                      - AtMostOnce
                      nullable: true
                      type: string
                    key:
                      description: The header, or the field of a JSON or form body,
                        by which it recognizes a repeated call. The default is any
                        well-known idempotency key.
                      maxLength: 128
                      minLength: 1
                      nullable: true
                      type: string
                    name:
                      description: Its host name. For `psp`, the consumer's `env`,
                        `args` and `files` may also hold `$(PSP_HOST)` and `$(PSP_PORT)`.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    port:
                      description: The port that the consumer dials. The default is
                        80 for HTTP, 443 with `tls`, and 25 for SMTP.
                      format: uint16
                      maximum: 65535
                      minimum: 1
                      nullable: true
                      type: integer
                    protocol:
                      default: HTTP
                      description: '`HTTP` or `SMTP`.'
                      enum:
                      - HTTP
                      - SMTP
                      type: string
                    responses:
                      description: What it answers. The first match wins; with none,
                        the answer is 200 and `{}`.
                      items:
                        description: An answer of an HTTP stub. Its texts may hold
                          the placeholders of the message that the call names, or
                          else of the latest.
                        properties:
                          body:
                            description: The body. The default is `{}`.
                            maxLength: 4194304
                            nullable: true
                            type: string
                          headers:
                            additionalProperties:
                              type: string
                            description: Headers. `Content-Type` is `application/json`
                              unless it is set here.
                            type: object
                          method:
                            description: The method that it answers. Without one,
                              any.
                            maxLength: 32
                            minLength: 1
                            nullable: true
                            type: string
                          path:
                            description: The path that it answers, without a query.
                              `*` stands for one segment. Without one, any.
                            maxLength: 1024
                            minLength: 1
                            nullable: true
                            type: string
                          status:
                            description: The status. The default is 200.
                            format: uint16
                            maximum: 599
                            minimum: 200
                            nullable: true
                            type: integer
                        type: object
                      maxItems: 64
                      type: array
                    tls:
                      description: Whether consumers reach it over TLS. `$(CA_FILE)`
                        is the authority to trust. SMTP uses STARTTLS, except on port
                        465.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .responses
                    message: only an HTTP stub has responses
                    rule: '!has(self.responses) || self.protocol == ''HTTP'''
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspend:
                description: Starts no new run, except on request. A run in progress
                  goes on.
                type: boolean
              timeZone:
                description: The schedule's IANA time zone. The default is UTC.
                maxLength: 64
                minLength: 1
                nullable: true
                type: string
              timeouts:
                description: How long to wait.
                properties:
                  run:
                    description: For the whole run, not counting time in the queue.
                      The default is `30m`.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write a number and a unit (ms, s, m or h), as in 500ms
                        or 1m30s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                  scenario:
                    description: For one scenario to settle. The default is `60s`.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write a number and a unit (ms, s, m or h), as in 500ms
                        or 1m30s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                  startup:
                    description: For the sandbox, or a replacement pod, to start.
                      The default is `5m`.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: write a number and a unit (ms, s, m or h), as in 500ms
                        or 1m30s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                type: object
            required:
            - broker
            - consumer
            type: object
            x-kubernetes-validations:
            - fieldPath: .consumer.replicas
              message: Overlap needs at least two replicas
              rule: '!has(self.faults) || self.consumer.replicas > 1 || self.faults.all(f,
                f.kind != ''Overlap'')'
            - fieldPath: .message
              message: set exactly one of message and messages
              rule: has(self.message) != has(self.messages)
            - fieldPath: .timeZone
              message: a time zone needs a schedule
              rule: '!has(self.timeZone) || has(self.schedule)'
            - fieldPath: .message.exchange
              message: only RabbitMQ has exchanges
              rule: '!has(self.message) || !has(self.message.exchange) || self.broker.kind
                == ''RabbitMQ'''
            - fieldPath: .message.key
              message: only Kafka has keys, and SQS for a FIFO queue; a routing key
                or a subject goes in destination
              rule: '!has(self.message) || !has(self.message.key) || self.broker.kind
                in [''Kafka'', ''SQS'']'
          status:
            description: What the runs have shown.
            nullable: true
            properties:
              activeRun:
                description: The run that is queued or in progress.
                nullable: true
                type: string
              cause:
                description: What the history shows of how a violation came about.
                enum:
                - RepeatedWrite
                - GuardIgnored
                - GuardMissed
                - CheckRace
                - MarkAfterEffect
                - BlindRetry
                - UnfencedLease
                - RepeatedInRedis
                - NoKey
                - NewKey
                - OffsetOutsideTransaction
                - RepeatedMail
                - UnclaimedRow
                - AckedEarly
                - AckedPast
                - ErrorIgnored
                - RefusalIgnored
                - FailedMemberAcked
                - ChildIgnored
                - AckedInShutdown
                - AckedOnRevoke
                - StartedAtEnd
                - Discarded
                - MarkBeforeEffect
                - ClaimInRedis
                - SkippedAfterCommit
                - MarkedBeforeSent
                - BatchSkipped
                - StatementRetried
                - SplitCommit
                - ParkedHalfDone
                - SharedGuard
                - LostWithNoFault
                - RepeatDiffers
                - LostUpdate
                - StaleWrite
                - EarlyMessageDropped
                - OrderBroken
                - SentBeforeCommit
                - DuplicateKeyRetried
                - ErrorLoop
                - NoRollback
                - NeverReconnects
                - NeverResubscribes
                - NeverAnswers
                - NeverClaims
                - NoTimeout
                - PoisonKept
                - WrongMode
                - Unexplained
                nullable: true
                type: string
              conditions:
                description: '`Verified`, and the kstatus conditions `Ready`, `Reconciling`
                  and `Stalled`.'
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed.  If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              coverage:
                description: How much of the search the verdict's run covered.
                nullable: true
                properties:
                  earlier:
                    description: Those of several faults that passed in the runs which
                      this one continues.
                    format: uint32
                    minimum: 0
                    type: integer
                  left:
                    description: Those that are known and not yet played. The next
                      scheduled run starts with them.
                    format: uint32
                    minimum: 0
                    type: integer
                  played:
                    description: Those that this run played.
                    format: uint32
                    minimum: 0
                    type: integer
                  pruned:
                    description: Those that need no playing, because another stands
                      for them.
                    format: uint32
                    minimum: 0
                    type: integer
                required:
                - left
                - played
                - pruned
                type: object
              faults:
                description: The worst scenario of each kind of fault in the verdict's
                  run.
                items:
                  description: The worst scenario of one kind of fault.
                  properties:
                    fault:
                      description: The kind of fault.
                      enum:
                      - Disconnect
                      - Crash
                      - Overlap
                      - DatabaseDisconnect
                      - Terminate
                      - DuplicatePublish
                      - BrokerRestart
                      - Replay
                      - Race
                      - Reorder
                      - Burst
                      - DatabaseOutage
                      - ErrorReply
                      - Delay
                      - Revoke
                      - KillChild
                      - FirstMessage
                      - Hang
                      - Poison
                      type: string
                    observed:
                      description: The executions counted.
                      format: double
                      type: number
                    predicted:
                      description: The executions that the model allows.
                      items:
                        format: uint32
                        minimum: 0
                        type: integer
                      type: array
                  required:
                  - fault
                  - observed
                  type: object
                type: array
              image:
                description: The image that the verdict is about.
                nullable: true
                type: string
              imageId:
                description: The digest of that image, as it ran.
                nullable: true
                type: string
              lastConclusiveTime:
                description: When a run last ended `Verified` or `Violated`.
                format: date-time
                nullable: true
                type: string
              lastHandledRunRequest:
                description: The latest value of the annotation `collider.dev/run-requested-at`
                  for which a run was started.
                nullable: true
                type: string
              lastRun:
                description: The latest finished run.
                nullable: true
                type: string
              lastVerified:
                description: The latest run that made the experiment `Verified`.
                nullable: true
                properties:
                  claim:
                    description: A hash of what it asked of the consumer, and of the
                      version of the rules that judged it.
                    type: string
                  image:
                    description: The image that it tested.
                    type: string
                  run:
                    description: The run's name.
                    type: string
                  time:
                    description: When it finished.
                    format: date-time
                    type: string
                required:
                - image
                - run
                - time
                type: object
              ledger:
                description: What the operator remembers between runs.
                properties:
                  bookmark:
                    description: Where the next scheduled run goes on with the search.
                    nullable: true
                    properties:
                      digest:
                        description: The digest of the image that was searched. Another
                          image starts from the beginning.
                        type: string
                      marks:
                        description: Short hashes of what need not be played again.
                        type: string
                      passed:
                        description: How many scenarios of several faults have passed.
                        format: uint32
                        minimum: 0
                        type: integer
                    required:
                    - marks
                    - passed
                    type: object
                  failedStarts:
                    description: How many runs in a row could not start.
                    format: uint32
                    minimum: 0
                    type: integer
                  firstSql:
                    description: A hash of the SQL in the ConfigMaps of `initSqlFrom`,
                      as the operator first saw it.
                    type: string
                  folded:
                    description: The number of the latest run whose result was taken
                      in.
                    format: uint64
                    minimum: 0
                    type: integer
                  latestSql:
                    description: The same, as it last saw it.
                    type: string
                  retryTime:
                    description: When to try again after such a run.
                    format: date-time
                    nullable: true
                    type: string
                  started:
                    description: The number of the latest run that was started.
                    format: uint64
                    minimum: 0
                    type: integer
                  startedFingerprint:
                    description: A hash of what that run tests.
                    type: string
                  startedTime:
                    description: When that run was created. Ticks of the schedule
                      up to then are dealt with.
                    format: date-time
                    nullable: true
                    type: string
                  verdictFingerprint:
                    description: A hash of what the verdict's run tested.
                    type: string
                type: object
              message:
                description: The cause of the verdict, and what to change.
                nullable: true
                type: string
              nextRunTime:
                description: When the schedule is next due.
                format: date-time
                nullable: true
                type: string
              observed:
                description: The executions counted in the worst scenario.
                format: double
                nullable: true
                type: number
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              predicted:
                description: The executions that the model allows in the worst scenario.
                nullable: true
                type: string
              reason:
                description: The cause of the verdict, as one CamelCase word.
                nullable: true
                type: string
              regressed:
                default: false
                description: Whether a consumer that was `Verified` has since been
                  `Violated`, under the same mode and faults.
                type: boolean
              verdict:
                description: What a run or a scenario showed. They are ordered from
                  best to worst.
                enum:
                - Verified
                - Inconclusive
                - Violated
                nullable: true
                type: string
              verdictRun:
                description: The run that the verdict comes from. It is older than
                  `lastRun` while a violation stands.
                nullable: true
                type: string
              warnings:
                description: The allowances that the verdict's run used, and its remarks.
                  They do not change the verdict.
                items:
                  description: An allowance that was used, or a remark. It does not
                    decide the verdict.
                  properties:
                    allowance:
                      description: Why a difference from a run with no fault is no
                        violation.
                      enum:
                      - Ignored
                      - Guaranteed
                      - Deduplicated
                      - Unavoidable
                      - DeadLettered
                      - Background
                      - Bookkeeping
                      - Expires
                      nullable: true
                      type: string
                    effect:
                      description: The effect that it is about, if it is about one.
                      type: string
                    message:
                      description: What happened. It holds no value from a row or
                        a call.
                      type: string
                    scenario:
                      description: The first scenario that showed it, if one did.
                      type: string
                  required:
                  - message
                  type: object
                type: array
            type: object
        required:
        - spec
        title: CollisionExperiment
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: collider/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: collisionruns.collider.dev
spec:
  group: collider.dev
  names:
    categories:
    - collider
    kind: CollisionRun
    plural: collisionruns
    shortNames:
    - crun
    singular: collisionrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.broker.kind
      name: Broker
      type: string
    - jsonPath: .spec.template.consumer.mode
      name: Mode
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.predicted
      name: Predicted
      type: string
    - jsonPath: .status.observed
      name: Observed
      type: number
    - jsonPath: .status.verdict
      name: Verdict
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One run of a CollisionExperiment, in a sandbox of its own.
        properties:
          spec:
            description: What one run tests. It cannot be changed.
            properties:
              experiment:
                description: The experiment's name.
                type: string
              fingerprint:
                description: A hash of the template, and of the SQL in its ConfigMaps.
                  Runs that test the same thing share it.
                type: string
              keep:
                description: How long the sandbox stays up if the run does not pass,
                  up to 24h.
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: write a number and a unit (ms, s, m or h), as in 500ms
                    or 1m30s
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
              number:
                description: The run's place among the experiment's runs, from 1.
                  A one-off run is none of them, and has 0.
                format: uint64
                minimum: 0
                type: integer
              request:
                description: The value of the annotation `collider.dev/run-requested-at`
                  when the run was created.
                nullable: true
                type: string
              resume:
                description: Where the run goes on with an earlier one's search.
                nullable: true
                properties:
                  digest:
                    description: The digest of the image that was searched. Another
                      image starts from the beginning.
                    type: string
                  marks:
                    description: Short hashes of what need not be played again.
                    type: string
                  passed:
                    description: How many scenarios of several faults have passed.
                    format: uint32
                    minimum: 0
                    type: integer
                required:
                - marks
                - passed
                type: object
              template:
                description: The experiment's spec, without its schedule, and with
                  what a followed Deployment lends filled in.
                properties:
                  broker:
                    description: The throwaway broker of each run.
                    properties:
                      aliases:
                        description: Host names that lead to the broker, for an image
                          that hard-codes one.
                        items:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        maxItems: 16
                        type: array
                      config:
                        additionalProperties:
                          type: string
                        description: 'Settings that override the sandbox''s own: keys
                          of `rabbitmq.conf` or `redis.conf`, of the NATS server''s
                          or ElasticMQ''s configuration, or of Kafka''s `server.properties`.'
                        type: object
                      image:
                        description: An image to use in place of the operator's default.
                          It must behave as the official one does.
                        minLength: 1
                        nullable: true
                        type: string
                      kind:
                        description: '`RabbitMQ`, `NATS`, `Kafka`, `SQS`, `Redis`
                          or `HTTP`.'
                        enum:
                        - RabbitMQ
                        - NATS
                        - Kafka
                        - SQS
                        - Redis
                        - HTTP
                        type: string
                      library:
                        description: How queues are kept in Redis.
                        enum:
                        - Streams
                        - Celery
                        - BullMQ
                        nullable: true
                        type: string
                      password:
                        description: 'That user''s password. It guards only the sandbox:
                          never put a real one here.'
                        minLength: 1
                        nullable: true
                        type: string
                      resources:
                        description: The broker's compute resources.
                        nullable: true
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                              This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: Name must match the name of one entry
                                    in pod.spec.resourceClaims of the Pod where this
                                    field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: Request is the name chosen for a request
                                    in the referenced claim. If empty, everything
                                    from the claim is made available, otherwise only
                                    the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Limits describes the maximum amount of compute
                              resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                          requests:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Requests describes the minimum amount of
                              compute resources required. If Requests is omitted for
                              a container, it defaults to Limits if that is explicitly
                              specified, otherwise to an implementation-defined value.
                              Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                        type: object
                      signature:
                        description: 'With `HTTP`: how each delivery is signed.'
                        nullable: true
                        properties:
                          scheme:
                            description: '`Stripe`, `StandardWebhooks` or `GitHub`.'
                            enum:
                            - Stripe
                            - StandardWebhooks
                            - GitHub
                            type: string
                          secret:
                            description: 'The secret that the consumer is given too.
                              It guards only the sandbox: never put a real one here.'
                            maxLength: 1024
                            minLength: 1
                            type: string
                        required:
                        - scheme
                        - secret
                        type: object
                      tls:
                        description: Whether consumers reach it over TLS. `$(CA_FILE)`
                          is the authority to trust.
                        type: boolean
                      topology:
                        description: What to declare before the consumer starts. Without
                          it, Collider declares what the consumer asks for in vain
                          as it starts.
                        properties:
                          bindings:
                            description: RabbitMQ bindings.
                            items:
                              description: A RabbitMQ binding of a queue to an exchange.
                              properties:
                                arguments:
                                  description: 'Arguments such as `x-match`: strings,
                                    numbers or booleans.'
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                exchange:
                                  description: The exchange that routes.
                                  minLength: 1
                                  type: string
                                queue:
                                  description: The queue that receives.
                                  minLength: 1
                                  type: string
                                routingKey:
                                  description: The routing key or pattern.
                                  type: string
                              required:
                              - exchange
                              - queue
                              type: object
                            maxItems: 64
                            type: array
                          exchanges:
                            description: RabbitMQ exchanges.
                            items:
                              description: A RabbitMQ exchange.
                              properties:
                                arguments:
                                  description: 'Arguments such as `alternate-exchange`:
                                    strings, numbers or booleans.'
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                durable:
                                  default: true
                                  description: Whether the exchange survives a restart
                                    of the broker.
                                  type: boolean
                                name:
                                  description: The exchange's name.
                                  minLength: 1
                                  type: string
                                type:
                                  default: direct
                                  description: How the exchange routes.
                                  enum:
                                  - direct
                                  - fanout
                                  - topic
                                  - headers
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                          queues:
                            description: RabbitMQ or SQS queues. On SQS the message's
                              destination is created even if it is not listed.
                            items:
                              description: A RabbitMQ or SQS queue. On SQS, one whose
                                name ends in `.fifo` is a FIFO queue.
                              properties:
                                arguments:
                                  description: 'Arguments such as `x-queue-type`,
                                    or on SQS attributes such as `VisibilityTimeout`
                                    and `RedrivePolicy`: strings, numbers or booleans.'
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                durable:
                                  default: true
                                  description: Whether the queue survives a restart
                                    of the broker.
                                  type: boolean
                                name:
                                  description: The queue's name.
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                          streams:
                            description: JetStream streams.
                            items:
                              description: A JetStream stream.
                              properties:
                                name:
                                  description: The stream's name.
                                  minLength: 1
                                  type: string
                                retention:
                                  default: Limits
                                  description: When the stream forgets a message.
                                  enum:
                                  - Limits
                                  - Interest
                                  - WorkQueue
                                  type: string
                                subjects:
                                  description: The subjects that it stores. With none,
                                    its name is its subject.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                          topics:
                            description: Kafka topics. The message's destination is
                              created even if it is not listed.
                            items:
                              description: A Kafka topic.
                              properties:
                                name:
                                  description: The topic's name.
                                  minLength: 1
                                  type: string
                                partitions:
                                  default: 2
                                  description: How many partitions it has.
                                  format: uint32
                                  maximum: 64
                                  minimum: 1
                                  type: integer
                              required:
                              - name
                              type: object
                            maxItems: 64
                            type: array
                        type: object
                      user:
                        description: The user to create, for an image that hard-codes
                          one. NATS and SQS accept any login. Kafka, by SASL, and
                          Redis ask for one only if this or `password` is set.
                        minLength: 1
                        nullable: true
                        type: string
                    required:
                    - kind
                    type: object
                  companions:
                    description: Further services that the consumer needs, such as
                      a cache. Their traffic passes the relay too.
                    items:
                      description: A further service that the consumer needs. It outlives
                        the consumer's crashes.
                      properties:
                        args:
                          description: Replaces the image's arguments.
                          items:
                            type: string
                          type: array
                        command:
                          description: Replaces the image's entrypoint.
                          items:
                            type: string
                          type: array
                        env:
                          description: Environment variables.
                          items:
                            description: EnvVar represents an environment variable
                              present in a Container.
                            properties:
                              name:
                                description: Name of the environment variable. Must
                                  be a C_IDENTIFIER.
                                type: string
                              value:
                                description: 'Variable references $(VAR_NAME) are
                                  expanded using the previously defined environment
                                  variables in the container and any service environment
                                  variables. If a variable cannot be resolved, the
                                  reference in the input string will be unchanged.
                                  Double $$ are reduced to a single $, which allows
                                  for escaping the $(VAR_NAME) syntax: i.e. "$$(VAR_NAME)"
                                  will produce the string literal "$(VAR_NAME)". Escaped
                                  references will never be expanded, regardless of
                                  whether the variable exists or not. Defaults to
                                  "".'
                                type: string
                              valueFrom:
                                description: Source for the environment variable's
                                  value. Cannot be used if value is not empty.
                                properties:
                                  configMapKeyRef:
                                    description: Selects a key of a ConfigMap.
                                    properties:
                                      key:
                                        description: The key to select.
                                        type: string
                                      name:
                                        description: 'Name of the referent. This field
                                          is effectively required, but due to backwards
                                          compatibility is allowed to be empty. Instances
                                          of this type with an empty value here are
                                          almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                        type: string
                                      optional:
                                        description: Specify whether the ConfigMap
                                          or its key must be defined
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  fieldRef:
                                    description: 'Selects a field of the pod: supports
                                      metadata.name, metadata.namespace, `metadata.labels[''<KEY>'']`,
                                      `metadata.annotations[''<KEY>'']`, spec.nodeName,
                                      spec.serviceAccountName, status.hostIP, status.podIP,
                                      status.podIPs.'
                                    properties:
                                      apiVersion:
                                        description: Version of the schema the FieldPath
                                          is written in terms of, defaults to "v1".
                                        type: string
                                      fieldPath:
                                        description: Path of the field to select in
                                          the specified API version.
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  resourceFieldRef:
                                    description: 'Selects a resource of the container:
                                      only resources limits and requests (limits.cpu,
                                      limits.memory, limits.ephemeral-storage, requests.cpu,
                                      requests.memory and requests.ephemeral-storage)
                                      are currently supported.'
                                    properties:
                                      containerName:
                                        description: 'Container name: required for
                                          volumes, optional for env vars'
                                        type: string
                                      divisor:
                                        description: Specifies the output format of
                                          the exposed resources, defaults to "1"
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        description: 'Required: resource to select'
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                  secretKeyRef:
                                    description: Selects a key of a secret in the
                                      pod's namespace
                                    properties:
                                      key:
                                        description: The key of the secret to select
                                          from.  Must be a valid secret key.
                                        type: string
                                      name:
                                        description: 'Name of the referent. This field
                                          is effectively required, but due to backwards
                                          compatibility is allowed to be empty. Instances
                                          of this type with an empty value here are
                                          almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                        type: string
                                      optional:
                                        description: Specify whether the Secret or
                                          its key must be defined
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          description: ConfigMaps and Secrets to take variables from.
                          items:
                            description: EnvFromSource represents the source of a
                              set of ConfigMaps or Secrets
                            properties:
                              configMapRef:
                                description: The ConfigMap to select from
                                properties:
                                  name:
                                    description: 'Name of the referent. This field
                                      is effectively required, but due to backwards
                                      compatibility is allowed to be empty. Instances
                                      of this type with an empty value here are almost
                                      certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                    type: string
                                  optional:
                                    description: Specify whether the ConfigMap must
                                      be defined
                                    type: boolean
                                required:
                                - name
                                type: object
                              prefix:
                                description: Optional text to prepend to the name
                                  of each environment variable. Must be a C_IDENTIFIER.
                                type: string
                              secretRef:
                                description: The Secret to select from
                                properties:
                                  name:
                                    description: 'Name of the referent. This field
                                      is effectively required, but due to backwards
                                      compatibility is allowed to be empty. Instances
                                      of this type with an empty value here are almost
                                      certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                    type: string
                                  optional:
                                    description: Specify whether the Secret must be
                                      defined
                                    type: boolean
                                required:
                                - name
                                type: object
                            type: object
                          type: array
                        files:
                          description: Files to mount, such as a configuration file.
                          items:
                            description: A read-only file in a container.
                            properties:
                              content:
                                description: The file's text. The consumer's may hold
                                  `$(BROKER_URL)` and the other addresses.
                                maxLength: 262144
                                type: string
                              path:
                                description: The file's absolute path.
                                pattern: ^/.*[^/]$
                                type: string
                            required:
                            - content
                            - path
                            type: object
                          maxItems: 64
                          type: array
                        image:
                          description: The companion's image.
                          minLength: 1
                          type: string
                        name:
                          description: The host name under which the consumer reaches
                            it.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        ports:
                          description: The TCP ports on which it listens.
                          items:
                            format: uint16
                            maximum: 65535
                            minimum: 1
                            type: integer
                          maxItems: 16
                          minItems: 1
                          type: array
                        resources:
                          description: The companion's compute resources.
                          nullable: true
                          properties:
                            claims:
                              description: |-
                                Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                                This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                                This field is immutable. It can only be set for containers.
                              items:
                                description: ResourceClaim references one entry in
                                  PodSpec.ResourceClaims.
                                properties:
                                  name:
                                    description: Name must match the name of one entry
                                      in pod.spec.resourceClaims of the Pod where
                                      this field is used. It makes that resource available
                                      inside a container.
                                    type: string
                                  request:
                                    description: Request is the name chosen for a
                                      request in the referenced claim. If empty, everything
                                      from the claim is made available, otherwise
                                      only the result of this request.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: "Quantity is a fixed-point representation
                                  of a number. It provides convenient marshaling/unmarshaling
                                  in JSON and YAML, in addition to String() and AsInt64()
                                  accessors.\n\nThe serialization format is:\n\n```
                                  <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                  that <suffix> may be empty, from the \"\" case in
                                  <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                  | 9 <digits>          ::= <digit> | <digit><digits>
                                  <number>          ::= <digits> | <digits>.<digits>
                                  | <digits>. | .<digits> <sign>            ::= \"+\"
                                  | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                  <suffix>          ::= <binarySI> | <decimalExponent>
                                  | <decimalSI> <binarySI>        ::= Ki | Mi | Gi
                                  | Ti | Pi | Ei\n\n\t(International System of units;
                                  See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                  \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                  that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                  capitalization.)\n\n<decimalExponent> ::= \"e\"
                                  <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                                  matter which of the three exponent forms is used,
                                  no quantity may represent a number greater than
                                  2^63-1 in magnitude, nor may it have more than 3
                                  decimal places. Numbers larger or more precise will
                                  be capped or rounded up. (E.g.: 0.1m will rounded
                                  up to 1m.) This may be extended in the future if
                                  we require larger or smaller quantities.\n\nWhen
                                  a Quantity is parsed from a string, it will remember
                                  the type of suffix it had, and will use the same
                                  type again when it is serialized.\n\nBefore serializing,
                                  Quantity will be put in \"canonical form\". This
                                  means that Exponent/suffix will be adjusted up or
                                  down (with a corresponding increase or decrease
                                  in Mantissa) such that:\n\n- No precision is lost
                                  - No fractional digits will be emitted - The exponent
                                  (or suffix) is as large as possible.\n\nThe sign
                                  will be omitted unless the number is negative.\n\nExamples:\n\n-
                                  1.5 will be serialized as \"1500m\" - 1.5Gi will
                                  be serialized as \"1536Mi\"\n\nNote that the quantity
                                  will NEVER be internally represented by a floating
                                  point number. That is the whole point of this exercise.\n\nNon-canonical
                                  values will still parse as long as they are well
                                  formed, but will be re-emitted in their canonical
                                  form. (So always use canonical form, or don't diff.)\n\nThis
                                  format is intended to make it difficult to use these
                                  numbers without writing some sort of special handling
                                  code in the hopes that that will cause implementors
                                  to also use a fixed point implementation."
                                x-kubernetes-int-or-string: true
                              description: 'Limits describes the maximum amount of
                                compute resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                              type: object
                            requests:
                              additionalProperties:
                                description: "Quantity is a fixed-point representation
                                  of a number. It provides convenient marshaling/unmarshaling
                                  in JSON and YAML, in addition to String() and AsInt64()
                                  accessors.\n\nThe serialization format is:\n\n```
                                  <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                  that <suffix> may be empty, from the \"\" case in
                                  <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                  | 9 <digits>          ::= <digit> | <digit><digits>
                                  <number>          ::= <digits> | <digits>.<digits>
                                  | <digits>. | .<digits> <sign>            ::= \"+\"
                                  | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                  <suffix>          ::= <binarySI> | <decimalExponent>
                                  | <decimalSI> <binarySI>        ::= Ki | Mi | Gi
                                  | Ti | Pi | Ei\n\n\t(International System of units;
                                  See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                  \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                  that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                  capitalization.)\n\n<decimalExponent> ::= \"e\"
                                  <signedNumber> | \"E\" <signedNumber> ```\n\nNo
                                  matter which of the three exponent forms is used,
                                  no quantity may represent a number greater than
                                  2^63-1 in magnitude, nor may it have more than 3
                                  decimal places. Numbers larger or more precise will
                                  be capped or rounded up. (E.g.: 0.1m will rounded
                                  up to 1m.) This may be extended in the future if
                                  we require larger or smaller quantities.\n\nWhen
                                  a Quantity is parsed from a string, it will remember
                                  the type of suffix it had, and will use the same
                                  type again when it is serialized.\n\nBefore serializing,
                                  Quantity will be put in \"canonical form\". This
                                  means that Exponent/suffix will be adjusted up or
                                  down (with a corresponding increase or decrease
                                  in Mantissa) such that:\n\n- No precision is lost
                                  - No fractional digits will be emitted - The exponent
                                  (or suffix) is as large as possible.\n\nThe sign
                                  will be omitted unless the number is negative.\n\nExamples:\n\n-
                                  1.5 will be serialized as \"1500m\" - 1.5Gi will
                                  be serialized as \"1536Mi\"\n\nNote that the quantity
                                  will NEVER be internally represented by a floating
                                  point number. That is the whole point of this exercise.\n\nNon-canonical
                                  values will still parse as long as they are well
                                  formed, but will be re-emitted in their canonical
                                  form. (So always use canonical form, or don't diff.)\n\nThis
                                  format is intended to make it difficult to use these
                                  numbers without writing some sort of special handling
                                  code in the hopes that that will cause implementors
                                  to also use a fixed point implementation."
                                x-kubernetes-int-or-string: true
                              description: 'Requests describes the minimum amount
                                of compute resources required. If Requests is omitted
                                for a container, it defaults to Limits if that is
                                explicitly specified, otherwise to an implementation-defined
                                value. Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                              type: object
                          type: object
                        securityContext:
                          description: The container's security context.
                          nullable: true
                          properties:
                            allowPrivilegeEscalation:
                              description: 'AllowPrivilegeEscalation controls whether
                                a process can gain more privileges than its parent
                                process. This bool directly controls if the no_new_privs
                                flag will be set on the container process. AllowPrivilegeEscalation
                                is true always when the container is: 1) run as Privileged
                                2) has CAP_SYS_ADMIN Note that this field cannot be
                                set when spec.os.name is windows.'
                              type: boolean
                            appArmorProfile:
                              description: appArmorProfile is the AppArmor options
                                to use by this container. If set, this profile overrides
                                the pod's appArmorProfile. Note that this field cannot
                                be set when spec.os.name is windows.
                              properties:
                                localhostProfile:
                                  description: localhostProfile indicates a profile
                                    loaded on the node that should be used. The profile
                                    must be preconfigured on the node to work. Must
                                    match the loaded name of the profile. Must be
                                    set if and only if type is "Localhost".
                                  type: string
                                type:
                                  description: |-
                                    type indicates which kind of AppArmor profile will be applied. Valid options are:
                                      Localhost - a profile pre-loaded on the node.
                                      RuntimeDefault - the container runtime's default profile.
                                      Unconfined - no AppArmor enforcement.
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              description: The capabilities to add/drop when running
                                containers. Defaults to the default set of capabilities
                                granted by the container runtime. Note that this field
                                cannot be set when spec.os.name is windows.
                              properties:
                                add:
                                  description: Added capabilities
                                  items:
                                    type: string
                                  type: array
                                drop:
                                  description: Removed capabilities
                                  items:
                                    type: string
                                  type: array
                              type: object
                            privileged:
                              description: Run container in privileged mode. Processes
                                in privileged containers are essentially equivalent
                                to root on the host. Defaults to false. Note that
                                this field cannot be set when spec.os.name is windows.
                              type: boolean
                            procMount:
                              description: procMount denotes the type of proc mount
                                to use for the containers. The default value is Default
                                which uses the container runtime defaults for readonly
                                paths and masked paths. This requires the ProcMountType
                                feature flag to be enabled. Note that this field cannot
                                be set when spec.os.name is windows.
                              type: string
                            readOnlyRootFilesystem:
                              description: Whether this container has a read-only
                                root filesystem. Default is false. Note that this
                                field cannot be set when spec.os.name is windows.
                              type: boolean
                            runAsGroup:
                              description: The GID to run the entrypoint of the container
                                process. Uses runtime default if unset. May also be
                                set in PodSecurityContext.  If set in both SecurityContext
                                and PodSecurityContext, the value specified in SecurityContext
                                takes precedence. Note that this field cannot be set
                                when spec.os.name is windows.
                              format: int64
                              type: integer
                            runAsNonRoot:
                              description: Indicates that the container must run as
                                a non-root user. If true, the Kubelet will validate
                                the image at runtime to ensure that it does not run
                                as UID 0 (root) and fail to start the container if
                                it does. If unset or false, no such validation will
                                be performed. May also be set in PodSecurityContext.  If
                                set in both SecurityContext and PodSecurityContext,
                                the value specified in SecurityContext takes precedence.
                              type: boolean
                            runAsUser:
                              description: The UID to run the entrypoint of the container
                                process. Defaults to user specified in image metadata
                                if unspecified. May also be set in PodSecurityContext.  If
                                set in both SecurityContext and PodSecurityContext,
                                the value specified in SecurityContext takes precedence.
                                Note that this field cannot be set when spec.os.name
                                is windows.
                              format: int64
                              type: integer
                            seLinuxOptions:
                              description: The SELinux context to be applied to the
                                container. If unspecified, the container runtime will
                                allocate a random SELinux context for each container.  May
                                also be set in PodSecurityContext.  If set in both
                                SecurityContext and PodSecurityContext, the value
                                specified in SecurityContext takes precedence. Note
                                that this field cannot be set when spec.os.name is
                                windows.
                              properties:
                                level:
                                  description: Level is SELinux level label that applies
                                    to the container.
                                  type: string
                                role:
                                  description: Role is a SELinux role label that applies
                                    to the container.
                                  type: string
                                type:
                                  description: Type is a SELinux type label that applies
                                    to the container.
                                  type: string
                                user:
                                  description: User is a SELinux user label that applies
                                    to the container.
                                  type: string
                              type: object
                            seccompProfile:
                              description: The seccomp options to use by this container.
                                If seccomp options are provided at both the pod &
                                container level, the container options override the
                                pod options. Note that this field cannot be set when
                                spec.os.name is windows.
                              properties:
                                localhostProfile:
                                  description: localhostProfile indicates a profile
                                    defined in a file on the node should be used.
                                    The profile must be preconfigured on the node
                                    to work. Must be a descending path, relative to
                                    the kubelet's configured seccomp profile location.
                                    Must be set if type is "Localhost". Must NOT be
                                    set for any other type.
                                  type: string
                                type:
                                  description: |-
                                    type indicates which kind of seccomp profile will be applied. Valid options are:

                                    Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              description: The Windows specific settings applied to
                                all containers. If unspecified, the options from the
                                PodSecurityContext will be used. If set in both SecurityContext
                                and PodSecurityContext, the value specified in SecurityContext
                                takes precedence. Note that this field cannot be set
                                when spec.os.name is linux.
                              properties:
                                gmsaCredentialSpec:
                                  description: GMSACredentialSpec is where the GMSA
                                    admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                    inlines the contents of the GMSA credential spec
                                    named by the GMSACredentialSpecName field.
                                  type: string
                                gmsaCredentialSpecName:
                                  description: GMSACredentialSpecName is the name
                                    of the GMSA credential spec to use.
                                  type: string
                                hostProcess:
                                  description: HostProcess determines if a container
                                    should be run as a 'Host Process' container. All
                                    of a Pod's containers must have the same effective
                                    HostProcess value (it is not allowed to have a
                                    mix of HostProcess containers and non-HostProcess
                                    containers). In addition, if HostProcess is true
                                    then HostNetwork must also be set to true.
                                  type: boolean
                                runAsUserName:
                                  description: The UserName in Windows to run the
                                    entrypoint of the container process. Defaults
                                    to the user specified in image metadata if unspecified.
                                    May also be set in PodSecurityContext. If set
                                    in both SecurityContext and PodSecurityContext,
                                    the value specified in SecurityContext takes precedence.
                                  type: string
                              type: object
                          type: object
                      required:
                      - image
                      - name
                      - ports
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  consumer:
                    description: The program under test.
                    properties:
                      args:
                        description: Replaces the image's arguments.
                        items:
                          type: string
                        type: array
                      command:
                        description: Replaces the image's entrypoint.
                        items:
                          type: string
                        type: array
                      deployment:
                        description: A Deployment or a StatefulSet to follow. It lends
                          its image, command, args and pull secrets, and nothing else.
                        nullable: true
                        properties:
                          container:
                            description: The container's name. It is required if there
                              are several.
                            nullable: true
                            type: string
                          kind:
                            description: The default is `Deployment`.
                            enum:
                            - Deployment
                            - StatefulSet
                            type: string
                          name:
                            description: Its name.
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      env:
                        description: Environment variables. They may refer to `$(BROKER_URL)`
                          and the other addresses, and they override them.
                        items:
                          description: EnvVar represents an environment variable present
                            in a Container.
                          properties:
                            name:
                              description: Name of the environment variable. Must
                                be a C_IDENTIFIER.
                              type: string
                            value:
                              description: 'Variable references $(VAR_NAME) are expanded
                                using the previously defined environment variables
                                in the container and any service environment variables.
                                If a variable cannot be resolved, the reference in
                                the input string will be unchanged. Double $$ are
                                reduced to a single $, which allows for escaping the
                                $(VAR_NAME) syntax: i.e. "$$(VAR_NAME)" will produce
                                the string literal "$(VAR_NAME)". Escaped references
                                will never be expanded, regardless of whether the
                                variable exists or not. Defaults to "".'
                              type: string
                            valueFrom:
                              description: Source for the environment variable's value.
                                Cannot be used if value is not empty.
                              properties:
                                configMapKeyRef:
                                  description: Selects a key of a ConfigMap.
                                  properties:
                                    key:
                                      description: The key to select.
                                      type: string
                                    name:
                                      description: 'Name of the referent. This field
                                        is effectively required, but due to backwards
                                        compatibility is allowed to be empty. Instances
                                        of this type with an empty value here are
                                        almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                      type: string
                                    optional:
                                      description: Specify whether the ConfigMap or
                                        its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  description: 'Selects a field of the pod: supports
                                    metadata.name, metadata.namespace, `metadata.labels[''<KEY>'']`,
                                    `metadata.annotations[''<KEY>'']`, spec.nodeName,
                                    spec.serviceAccountName, status.hostIP, status.podIP,
                                    status.podIPs.'
                                  properties:
                                    apiVersion:
                                      description: Version of the schema the FieldPath
                                        is written in terms of, defaults to "v1".
                                      type: string
                                    fieldPath:
                                      description: Path of the field to select in
                                        the specified API version.
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  description: 'Selects a resource of the container:
                                    only resources limits and requests (limits.cpu,
                                    limits.memory, limits.ephemeral-storage, requests.cpu,
                                    requests.memory and requests.ephemeral-storage)
                                    are currently supported.'
                                  properties:
                                    containerName:
                                      description: 'Container name: required for volumes,
                                        optional for env vars'
                                      type: string
                                    divisor:
                                      description: Specifies the output format of
                                        the exposed resources, defaults to "1"
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      description: 'Required: resource to select'
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  description: Selects a key of a secret in the pod's
                                    namespace
                                  properties:
                                    key:
                                      description: The key of the secret to select
                                        from.  Must be a valid secret key.
                                      type: string
                                    name:
                                      description: 'Name of the referent. This field
                                        is effectively required, but due to backwards
                                        compatibility is allowed to be empty. Instances
                                        of this type with an empty value here are
                                        almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                      type: string
                                    optional:
                                      description: Specify whether the Secret or its
                                        key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      envFrom:
                        description: ConfigMaps and Secrets to take variables from.
                          The sandbox's addresses override them.
                        items:
                          description: EnvFromSource represents the source of a set
                            of ConfigMaps or Secrets
                          properties:
                            configMapRef:
                              description: The ConfigMap to select from
                              properties:
                                name:
                                  description: 'Name of the referent. This field is
                                    effectively required, but due to backwards compatibility
                                    is allowed to be empty. Instances of this type
                                    with an empty value here are almost certainly
                                    wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap must
                                    be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              description: Optional text to prepend to the name of
                                each environment variable. Must be a C_IDENTIFIER.
                              type: string
                            secretRef:
                              description: The Secret to select from
                              properties:
                                name:
                                  description: 'Name of the referent. This field is
                                    effectively required, but due to backwards compatibility
                                    is allowed to be empty. Instances of this type
                                    with an empty value here are almost certainly
                                    wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                                optional:
                                  description: Specify whether the Secret must be
                                    defined
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        type: array
                      files:
                        description: Files to mount, such as a configuration file.
                        items:
                          description: A read-only file in a container.
                          properties:
                            content:
                              description: The file's text. The consumer's may hold
                                `$(BROKER_URL)` and the other addresses.
                              maxLength: 262144
                              type: string
                            path:
                              description: The file's absolute path.
                              pattern: ^/.*[^/]$
                              type: string
                          required:
                          - content
                          - path
                          type: object
                        maxItems: 64
                        type: array
                      image:
                        description: The consumer's image.
                        minLength: 1
                        nullable: true
                        type: string
                      imagePullPolicy:
                        description: When the kubelet pulls an image.
                        enum:
                        - Always
                        - IfNotPresent
                        - Never
                        nullable: true
                        type: string
                      livenessProbe:
                        description: The probe that gets a wedged consumer replaced
                          in production.
                        nullable: true
                        properties:
                          exec:
                            description: Exec specifies a command to execute in the
                              container.
                            properties:
                              command:
                                description: Command is the command line to execute
                                  inside the container, the working directory for
                                  the command  is root ('/') in the container's filesystem.
                                  The command is simply exec'd, it is not run inside
                                  a shell, so traditional shell instructions ('|',
                                  etc) won't work. To use a shell, you need to explicitly
                                  call out to that shell. Exit status of 0 is treated
                                  as live/healthy and non-zero is unhealthy.
                                items:
                                  type: string
                                type: array
                            type: object
                          failureThreshold:
                            description: Minimum consecutive failures for the probe
                              to be considered failed after having succeeded. Defaults
                              to 3. Minimum value is 1.
                            format: int32
                            type: integer
                          grpc:
                            description: GRPC specifies a GRPC HealthCheckRequest.
                            properties:
                              port:
                                description: Port number of the gRPC service. Number
                                  must be in the range 1 to 65535.
                                format: int32
                                type: integer
                              service:
                                description: |-
                                  Service is the name of the service to place in the gRPC HealthCheckRequest (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md).

                                  If this is not specified, the default behavior is defined by gRPC.
                                type: string
                            required:
                            - port
                            type: object
                          httpGet:
                            description: HTTPGet specifies an HTTP GET request to
                              perform.
                            properties:
                              host:
                                description: Host name to connect to, defaults to
                                  the pod IP. You probably want to set "Host" in httpHeaders
                                  instead.
                                type: string
                              httpHeaders:
                                description: Custom headers to set in the request.
                                  HTTP allows repeated headers.
                                items:
                                  description: HTTPHeader describes a custom header
                                    to be used in HTTP probes
                                  properties:
                                    name:
                                      description: The header field name. This will
                                        be canonicalized upon output, so case-variant
                                        names will be understood as the same header.
                                      type: string
                                    value:
                                      description: The header field value
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              path:
                                description: Path to access on the HTTP server.
                                type: string
                              port:
                                description: Name or number of the port to access
                                  on the container. Number must be in the range 1
                                  to 65535. Name must be an IANA_SVC_NAME.
                                x-kubernetes-int-or-string: true
                              scheme:
                                description: Scheme to use for connecting to the host.
                                  Defaults to HTTP.
                                type: string
                            required:
                            - port
                            type: object
                          initialDelaySeconds:
                            description: 'Number of seconds after the container has
                              started before liveness probes are initiated. More info:
                              https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes'
                            format: int32
                            type: integer
                          periodSeconds:
                            description: How often (in seconds) to perform the probe.
                              Default to 10 seconds. Minimum value is 1.
                            format: int32
                            type: integer
                          successThreshold:
                            description: Minimum consecutive successes for the probe
                              to be considered successful after having failed. Defaults
                              to 1. Must be 1 for liveness and startup. Minimum value
                              is 1.
                            format: int32
                            type: integer
                          tcpSocket:
                            description: TCPSocket specifies a connection to a TCP
                              port.
                            properties:
                              host:
                                description: 'Optional: Host name to connect to, defaults
                                  to the pod IP.'
                                type: string
                              port:
                                description: Number or name of the port to access
                                  on the container. Number must be in the range 1
                                  to 65535. Name must be an IANA_SVC_NAME.
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                          terminationGracePeriodSeconds:
                            description: Optional duration in seconds the pod needs
                              to terminate gracefully upon probe failure. The grace
                              period is the duration in seconds after the processes
                              running in the pod are sent a termination signal and
                              the time when the processes are forcibly halted with
                              a kill signal. Set this value longer than the expected
                              cleanup time for your process. If this value is nil,
                              the pod's terminationGracePeriodSeconds will be used.
                              Otherwise, this value overrides the value provided by
                              the pod spec. Value must be non-negative integer. The
                              value zero indicates stop immediately via the kill signal
                              (no opportunity to shut down). This is a beta field
                              and requires enabling ProbeTerminationGracePeriod feature
                              gate. Minimum value is 1. spec.terminationGracePeriodSeconds
                              is used if unset.
                            format: int64
                            type: integer
                          timeoutSeconds:
                            description: 'Number of seconds after which the probe
                              times out. Defaults to 1 second. Minimum value is 1.
                              More info: https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes'
                            format: int32
                            type: integer
                        type: object
                      migrate:
                        description: A command to run once from the same image, before
                          any replica starts.
                        items:
                          type: string
                        type: array
                      mode:
                        default: Idempotent
                        description: What the consumer claims to do. The verdict judges
                          this claim.
                        enum:
                        - Idempotent
                        - AtLeastOnce
                        - AsyncAck
                        - PulseCoupled
                        - CheckThenStore
                        - AtMostOnce
                        type: string
                      podSecurityContext:
                        description: The security context of the pods of the replicas
                          and of `migrate`.
                        nullable: true
                        properties:
                          appArmorProfile:
                            description: appArmorProfile is the AppArmor options to
                              use by the containers in this pod. Note that this field
                              cannot be set when spec.os.name is windows.
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  loaded on the node that should be used. The profile
                                  must be preconfigured on the node to work. Must
                                  match the loaded name of the profile. Must be set
                                  if and only if type is "Localhost".
                                type: string
                              type:
                                description: |-
                                  type indicates which kind of AppArmor profile will be applied. Valid options are:
                                    Localhost - a profile pre-loaded on the node.
                                    RuntimeDefault - the container runtime's default profile.
                                    Unconfined - no AppArmor enforcement.
                                type: string
                            required:
                            - type
                            type: object
                          fsGroup:
                            description: |-
                              A special supplemental group that applies to all containers in a pod. Some volume types allow the Kubelet to change the ownership of that volume to be owned by the pod:

                              1. The owning GID will be the FSGroup 2. The setgid bit is set (new files created in the volume will be owned by FSGroup) 3. The permission bits are OR'd with rw-rw----

                              If unset, the Kubelet will not modify the ownership and permissions of any volume. Note that this field cannot be set when spec.os.name is windows.
                            format: int64
                            type: integer
                          fsGroupChangePolicy:
                            description: 'fsGroupChangePolicy defines behavior of
                              changing ownership and permission of the volume before
                              being exposed inside Pod. This field will only apply
                              to volume types which support fsGroup based ownership(and
                              permissions). It will have no effect on ephemeral volume
                              types such as: secret, configmaps and emptydir. Valid
                              values are "OnRootMismatch" and "Always". If not specified,
                              "Always" is used. Note that this field cannot be set
                              when spec.os.name is windows.'
                            type: string
                          runAsGroup:
                            description: The GID to run the entrypoint of the container
                              process. Uses runtime default if unset. May also be
                              set in SecurityContext.  If set in both SecurityContext
                              and PodSecurityContext, the value specified in SecurityContext
                              takes precedence for that container. Note that this
                              field cannot be set when spec.os.name is windows.
                            format: int64
                            type: integer
                          runAsNonRoot:
                            description: Indicates that the container must run as
                              a non-root user. If true, the Kubelet will validate
                              the image at runtime to ensure that it does not run
                              as UID 0 (root) and fail to start the container if it
                              does. If unset or false, no such validation will be
                              performed. May also be set in SecurityContext.  If set
                              in both SecurityContext and PodSecurityContext, the
                              value specified in SecurityContext takes precedence.
                            type: boolean
                          runAsUser:
                            description: The UID to run the entrypoint of the container
                              process. Defaults to user specified in image metadata
                              if unspecified. May also be set in SecurityContext.  If
                              set in both SecurityContext and PodSecurityContext,
                              the value specified in SecurityContext takes precedence
                              for that container. Note that this field cannot be set
                              when spec.os.name is windows.
                            format: int64
                            type: integer
                          seLinuxChangePolicy:
                            description: |-
                              seLinuxChangePolicy defines how the container's SELinux label is applied to all volumes used by the Pod. It has no effect on nodes that do not support SELinux or to volumes does not support SELinux. Valid values are "MountOption" and "Recursive".

                              "Recursive" means relabeling of all files on all Pod volumes by the container runtime. This may be slow for large volumes, but allows mixing privileged and unprivileged Pods sharing the same volume on the same node.

                              "MountOption" mounts all eligible Pod volumes with `-o context` mount option. This requires all Pods that share the same volume to use the same SELinux label. It is not possible to share the same volume among privileged and unprivileged Pods. Eligible volumes are in-tree FibreChannel and iSCSI volumes, and all CSI volumes whose CSI driver announces SELinux support by setting spec.seLinuxMount: true in their CSIDriver instance. Other volumes are always re-labelled recursively. "MountOption" value is allowed only when SELinuxMount feature gate is enabled.

                              If not specified and SELinuxMount feature gate is enabled, "MountOption" is used. If not specified and SELinuxMount feature gate is disabled, "MountOption" is used for ReadWriteOncePod volumes and "Recursive" for all other volumes.

                              This field affects only Pods that have SELinux label set, either in PodSecurityContext or in SecurityContext of all containers.

                              All Pods that use the same volume should use the same seLinuxChangePolicy, otherwise some pods can get stuck in ContainerCreating state. Note that this field cannot be set when spec.os.name is windows.
                            type: string
                          seLinuxOptions:
                            description: The SELinux context to be applied to all
                              containers. If unspecified, the container runtime will
                              allocate a random SELinux context for each container.  May
                              also be set in SecurityContext.  If set in both SecurityContext
                              and PodSecurityContext, the value specified in SecurityContext
                              takes precedence for that container. Note that this
                              field cannot be set when spec.os.name is windows.
                            properties:
                              level:
                                description: Level is SELinux level label that applies
                                  to the container.
                                type: string
                              role:
                                description: Role is a SELinux role label that applies
                                  to the container.
                                type: string
                              type:
                                description: Type is a SELinux type label that applies
                                  to the container.
                                type: string
                              user:
                                description: User is a SELinux user label that applies
                                  to the container.
                                type: string
                            type: object
                          seccompProfile:
                            description: The seccomp options to use by the containers
                              in this pod. Note that this field cannot be set when
                              spec.os.name is windows.
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  defined in a file on the node should be used. The
                                  profile must be preconfigured on the node to work.
                                  Must be a descending path, relative to the kubelet's
                                  configured seccomp profile location. Must be set
                                  if type is "Localhost". Must NOT be set for any
                                  other type.
                                type: string
                              type:
                                description: |-
                                  type indicates which kind of seccomp profile will be applied. Valid options are:

                                  Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                                type: string
                            required:
                            - type
                            type: object
                          supplementalGroups:
                            description: A list of groups applied to the first process
                              run in each container, in addition to the container's
                              primary GID and fsGroup (if specified).  If the SupplementalGroupsPolicy
                              feature is enabled, the supplementalGroupsPolicy field
                              determines whether these are in addition to or instead
                              of any group memberships defined in the container image.
                              If unspecified, no additional groups are added, though
                              group memberships defined in the container image may
                              still be used, depending on the supplementalGroupsPolicy
                              field. Note that this field cannot be set when spec.os.name
                              is windows.
                            items:
                              format: int64
                              type: integer
                            type: array
                          supplementalGroupsPolicy:
                            description: Defines how supplemental groups of the first
                              container processes are calculated. Valid values are
                              "Merge" and "Strict". If not specified, "Merge" is used.
                              (Alpha) Using the field requires the SupplementalGroupsPolicy
                              feature gate to be enabled and the container runtime
                              must implement support for this feature. Note that this
                              field cannot be set when spec.os.name is windows.
                            type: string
                          sysctls:
                            description: Sysctls hold a list of namespaced sysctls
                              used for the pod. Pods with unsupported sysctls (by
                              the container runtime) might fail to launch. Note that
                              this field cannot be set when spec.os.name is windows.
                            items:
                              description: Sysctl defines a kernel parameter to be
                                set
                              properties:
                                name:
                                  description: Name of a property to set
                                  type: string
                                value:
                                  description: Value of a property to set
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          windowsOptions:
                            description: The Windows specific settings applied to
                              all containers. If unspecified, the options within a
                              container's SecurityContext will be used. If set in
                              both SecurityContext and PodSecurityContext, the value
                              specified in SecurityContext takes precedence. Note
                              that this field cannot be set when spec.os.name is linux.
                            properties:
                              gmsaCredentialSpec:
                                description: GMSACredentialSpec is where the GMSA
                                  admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                  inlines the contents of the GMSA credential spec
                                  named by the GMSACredentialSpecName field.
                                type: string
                              gmsaCredentialSpecName:
                                description: GMSACredentialSpecName is the name of
                                  the GMSA credential spec to use.
                                type: string
                              hostProcess:
                                description: HostProcess determines if a container
                                  should be run as a 'Host Process' container. All
                                  of a Pod's containers must have the same effective
                                  HostProcess value (it is not allowed to have a mix
                                  of HostProcess containers and non-HostProcess containers).
                                  In addition, if HostProcess is true then HostNetwork
                                  must also be set to true.
                                type: boolean
                              runAsUserName:
                                description: The UserName in Windows to run the entrypoint
                                  of the container process. Defaults to the user specified
                                  in image metadata if unspecified. May also be set
                                  in PodSecurityContext. If set in both SecurityContext
                                  and PodSecurityContext, the value specified in SecurityContext
                                  takes precedence.
                                type: string
                            type: object
                        type: object
                      port:
                        description: 'With `broker.kind: HTTP`, the port on which
                          it takes webhooks. It gets this as `PORT` too.'
                        format: uint16
                        maximum: 65535
                        minimum: 1
                        nullable: true
                        type: integer
                      replicas:
                        default: 2
                        description: How many copies run at once. `Overlap` needs
                          two.
                        format: uint32
                        maximum: 8
                        minimum: 1
                        type: integer
                      resources:
                        description: The consumer's compute resources.
                        nullable: true
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                              This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: Name must match the name of one entry
                                    in pod.spec.resourceClaims of the Pod where this
                                    field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: Request is the name chosen for a request
                                    in the referenced claim. If empty, everything
                                    from the claim is made available, otherwise only
                                    the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Limits describes the maximum amount of compute
                              resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                          requests:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Requests describes the minimum amount of
                              compute resources required. If Requests is omitted for
                              a container, it defaults to Limits if that is explicitly
                              specified, otherwise to an implementation-defined value.
                              Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                        type: object
                      securityContext:
                        description: The container's security context. Without one,
                          the image runs as a plain Deployment would run it.
                        nullable: true
                        properties:
                          allowPrivilegeEscalation:
                            description: 'AllowPrivilegeEscalation controls whether
                              a process can gain more privileges than its parent process.
                              This bool directly controls if the no_new_privs flag
                              will be set on the container process. AllowPrivilegeEscalation
                              is true always when the container is: 1) run as Privileged
                              2) has CAP_SYS_ADMIN Note that this field cannot be
                              set when spec.os.name is windows.'
                            type: boolean
                          appArmorProfile:
                            description: appArmorProfile is the AppArmor options to
                              use by this container. If set, this profile overrides
                              the pod's appArmorProfile. Note that this field cannot
                              be set when spec.os.name is windows.
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  loaded on the node that should be used. The profile
                                  must be preconfigured on the node to work. Must
                                  match the loaded name of the profile. Must be set
                                  if and only if type is "Localhost".
                                type: string
                              type:
                                description: |-
                                  type indicates which kind of AppArmor profile will be applied. Valid options are:
                                    Localhost - a profile pre-loaded on the node.
                                    RuntimeDefault - the container runtime's default profile.
                                    Unconfined - no AppArmor enforcement.
                                type: string
                            required:
                            - type
                            type: object
                          capabilities:
                            description: The capabilities to add/drop when running
                              containers. Defaults to the default set of capabilities
                              granted by the container runtime. Note that this field
                              cannot be set when spec.os.name is windows.
                            properties:
                              add:
                                description: Added capabilities
                                items:
                                  type: string
                                type: array
                              drop:
                                description: Removed capabilities
                                items:
                                  type: string
                                type: array
                            type: object
                          privileged:
                            description: Run container in privileged mode. Processes
                              in privileged containers are essentially equivalent
                              to root on the host. Defaults to false. Note that this
                              field cannot be set when spec.os.name is windows.
                            type: boolean
                          procMount:
                            description: procMount denotes the type of proc mount
                              to use for the containers. The default value is Default
                              which uses the container runtime defaults for readonly
                              paths and masked paths. This requires the ProcMountType
                              feature flag to be enabled. Note that this field cannot
                              be set when spec.os.name is windows.
                            type: string
                          readOnlyRootFilesystem:
                            description: Whether this container has a read-only root
                              filesystem. Default is false. Note that this field cannot
                              be set when spec.os.name is windows.
                            type: boolean
                          runAsGroup:
                            description: The GID to run the entrypoint of the container
                              process. Uses runtime default if unset. May also be
                              set in PodSecurityContext.  If set in both SecurityContext
                              and PodSecurityContext, the value specified in SecurityContext
                              takes precedence. Note that this field cannot be set
                              when spec.os.name is windows.
                            format: int64
                            type: integer
                          runAsNonRoot:
                            description: Indicates that the container must run as
                              a non-root user. If true, the Kubelet will validate
                              the image at runtime to ensure that it does not run
                              as UID 0 (root) and fail to start the container if it
                              does. If unset or false, no such validation will be
                              performed. May also be set in PodSecurityContext.  If
                              set in both SecurityContext and PodSecurityContext,
                              the value specified in SecurityContext takes precedence.
                            type: boolean
                          runAsUser:
                            description: The UID to run the entrypoint of the container
                              process. Defaults to user specified in image metadata
                              if unspecified. May also be set in PodSecurityContext.  If
                              set in both SecurityContext and PodSecurityContext,
                              the value specified in SecurityContext takes precedence.
                              Note that this field cannot be set when spec.os.name
                              is windows.
                            format: int64
                            type: integer
                          seLinuxOptions:
                            description: The SELinux context to be applied to the
                              container. If unspecified, the container runtime will
                              allocate a random SELinux context for each container.  May
                              also be set in PodSecurityContext.  If set in both SecurityContext
                              and PodSecurityContext, the value specified in SecurityContext
                              takes precedence. Note that this field cannot be set
                              when spec.os.name is windows.
                            properties:
                              level:
                                description: Level is SELinux level label that applies
                                  to the container.
                                type: string
                              role:
                                description: Role is a SELinux role label that applies
                                  to the container.
                                type: string
                              type:
                                description: Type is a SELinux type label that applies
                                  to the container.
                                type: string
                              user:
                                description: User is a SELinux user label that applies
                                  to the container.
                                type: string
                            type: object
                          seccompProfile:
                            description: The seccomp options to use by this container.
                              If seccomp options are provided at both the pod & container
                              level, the container options override the pod options.
                              Note that this field cannot be set when spec.os.name
                              is windows.
                            properties:
                              localhostProfile:
                                description: localhostProfile indicates a profile
                                  defined in a file on the node should be used. The
                                  profile must be preconfigured on the node to work.
                                  Must be a descending path, relative to the kubelet's
                                  configured seccomp profile location. Must be set
                                  if type is "Localhost". Must NOT be set for any
                                  other type.
                                type: string
                              type:
                                description: |-
                                  type indicates which kind of seccomp profile will be applied. Valid options are:

                                  Localhost - a profile defined in a file on the node should be used. RuntimeDefault - the container runtime default profile should be used. Unconfined - no profile should be applied.
                                type: string
                            required:
                            - type
                            type: object
                          windowsOptions:
                            description: The Windows specific settings applied to
                              all containers. If unspecified, the options from the
                              PodSecurityContext will be used. If set in both SecurityContext
                              and PodSecurityContext, the value specified in SecurityContext
                              takes precedence. Note that this field cannot be set
                              when spec.os.name is linux.
                            properties:
                              gmsaCredentialSpec:
                                description: GMSACredentialSpec is where the GMSA
                                  admission webhook (https://github.com/kubernetes-sigs/windows-gmsa)
                                  inlines the contents of the GMSA credential spec
                                  named by the GMSACredentialSpecName field.
                                type: string
                              gmsaCredentialSpecName:
                                description: GMSACredentialSpecName is the name of
                                  the GMSA credential spec to use.
                                type: string
                              hostProcess:
                                description: HostProcess determines if a container
                                  should be run as a 'Host Process' container. All
                                  of a Pod's containers must have the same effective
                                  HostProcess value (it is not allowed to have a mix
                                  of HostProcess containers and non-HostProcess containers).
                                  In addition, if HostProcess is true then HostNetwork
                                  must also be set to true.
                                type: boolean
                              runAsUserName:
                                description: The UserName in Windows to run the entrypoint
                                  of the container process. Defaults to the user specified
                                  in image metadata if unspecified. May also be set
                                  in PodSecurityContext. If set in both SecurityContext
                                  and PodSecurityContext, the value specified in SecurityContext
                                  takes precedence.
                                type: string
                            type: object
                        type: object
                      volumeMounts:
                        description: Where those volumes are mounted, as on a container.
                        items:
                          description: Where the consumer finds a volume.
                          properties:
                            mountPath:
                              description: The absolute path in the container.
                              type: string
                            name:
                              description: The volume's name.
                              type: string
                            readOnly:
                              description: Whether writes are refused.
                              type: boolean
                            subPath:
                              description: The one file or folder of the volume to
                                mount. The default is all of it.
                              nullable: true
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        maxItems: 64
                        type: array
                      volumes:
                        description: Volumes of the kinds `emptyDir`, `configMap`
                          and `secret`, as on a pod.
                        items:
                          description: A volume of the consumer's pods. It has exactly
                            one of `emptyDir`, `configMap` and `secret`.
                          properties:
                            configMap:
                              description: The keys of a ConfigMap, as files.
                              nullable: true
                              properties:
                                defaultMode:
                                  description: 'defaultMode is optional: mode bits
                                    used to set permissions on created files by default.
                                    Must be an octal value between 0000 and 0777 or
                                    a decimal value between 0 and 511. YAML accepts
                                    both octal and decimal values, JSON requires decimal
                                    values for mode bits. Defaults to 0644. Directories
                                    within the path are not affected by this setting.
                                    This might be in conflict with other options that
                                    affect the file mode, like fsGroup, and the result
                                    can be other mode bits set.'
                                  format: int32
                                  type: integer
                                items:
                                  description: items if unspecified, each key-value
                                    pair in the Data field of the referenced ConfigMap
                                    will be projected into the volume as a file whose
                                    name is the key and content is the value. If specified,
                                    the listed keys will be projected into the specified
                                    paths, and unlisted keys will not be present.
                                    If a key is specified which is not present in
                                    the ConfigMap, the volume setup will error unless
                                    it is marked optional. Paths must be relative
                                    and may not contain the '..' path or start with
                                    '..'.
                                  items:
                                    description: Maps a string key to a path within
                                      a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: 'mode is Optional: mode bits
                                          used to set permissions on this file. Must
                                          be an octal value between 0000 and 0777
                                          or a decimal value between 0 and 511. YAML
                                          accepts both octal and decimal values, JSON
                                          requires decimal values for mode bits. If
                                          not specified, the volume defaultMode will
                                          be used. This might be in conflict with
                                          other options that affect the file mode,
                                          like fsGroup, and the result can be other
                                          mode bits set.'
                                        format: int32
                                        type: integer
                                      path:
                                        description: path is the relative path of
                                          the file to map the key to. May not be an
                                          absolute path. May not contain the path
                                          element '..'. May not start with the string
                                          '..'.
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                name:
                                  description: 'Name of the referent. This field is
                                    effectively required, but due to backwards compatibility
                                    is allowed to be empty. Instances of this type
                                    with an empty value here are almost certainly
                                    wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                                  type: string
                                optional:
                                  description: optional specify whether the ConfigMap
                                    or its keys must be defined
                                  type: boolean
                              required:
                              - name
                              type: object
                            emptyDir:
                              description: An empty folder. A crash loses what it
                                holds, as the loss of a pod does.
                              nullable: true
                              properties:
                                medium:
                                  description: 'medium represents what type of storage
                                    medium should back this directory. The default
                                    is "" which means to use the node''s default medium.
                                    Must be an empty string (default) or Memory. More
                                    info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir'
                                  type: string
                                sizeLimit:
                                  description: 'sizeLimit is the total amount of local
                                    storage required for this EmptyDir volume. The
                                    size limit is also applicable for memory medium.
                                    The maximum usage on memory medium EmptyDir would
                                    be the minimum value between the SizeLimit specified
                                    here and the sum of memory limits of all containers
                                    in a pod. The default is nil which means that
                                    the limit is undefined. More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir'
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                              type: object
                            name:
                              description: The name by which `volumeMounts` refers
                                to it.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            secret:
                              description: The keys of a Secret, as files.
                              nullable: true
                              properties:
                                defaultMode:
                                  description: 'defaultMode is Optional: mode bits
                                    used to set permissions on created files by default.
                                    Must be an octal value between 0000 and 0777 or
                                    a decimal value between 0 and 511. YAML accepts
                                    both octal and decimal values, JSON requires decimal
                                    values for mode bits. Defaults to 0644. Directories
                                    within the path are not affected by this setting.
                                    This might be in conflict with other options that
                                    affect the file mode, like fsGroup, and the result
                                    can be other mode bits set.'
                                  format: int32
                                  type: integer
                                items:
                                  description: items If unspecified, each key-value
                                    pair in the Data field of the referenced Secret
                                    will be projected into the volume as a file whose
                                    name is the key and content is the value. If specified,
                                    the listed keys will be projected into the specified
                                    paths, and unlisted keys will not be present.
                                    If a key is specified which is not present in
                                    the Secret, the volume setup will error unless
                                    it is marked optional. Paths must be relative
                                    and may not contain the '..' path or start with
                                    '..'.
                                  items:
                                    description: Maps a string key to a path within
                                      a volume.
                                    properties:
                                      key:
                                        description: key is the key to project.
                                        type: string
                                      mode:
                                        description: 'mode is Optional: mode bits
                                          used to set permissions on this file. Must
                                          be an octal value between 0000 and 0777
                                          or a decimal value between 0 and 511. YAML
                                          accepts both octal and decimal values, JSON
                                          requires decimal values for mode bits. If
                                          not specified, the volume defaultMode will
                                          be used. This might be in conflict with
                                          other options that affect the file mode,
                                          like fsGroup, and the result can be other
                                          mode bits set.'
                                        format: int32
                                        type: integer
                                      path:
                                        description: path is the relative path of
                                          the file to map the key to. May not be an
                                          absolute path. May not contain the path
                                          element '..'. May not start with the string
                                          '..'.
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                optional:
                                  description: optional field specify whether the
                                    Secret or its keys must be defined
                                  type: boolean
                                secretName:
                                  description: 'secretName is the name of the secret
                                    in the pod''s namespace to use. More info: https://kubernetes.io/docs/concepts/storage/volumes#secret'
                                  type: string
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of image and deployment
                      rule: has(self.image) != has(self.deployment)
                  database:
                    description: The throwaway database of each run.
                    properties:
                      aliases:
                        description: Host names that lead to the database, for an
                          image that hard-codes one.
                        items:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        maxItems: 16
                        type: array
                      image:
                        description: An image to use in place of the operator's default.
                          It must behave as the official one does.
                        minLength: 1
                        nullable: true
                        type: string
                      initSql:
                        description: SQL to run before the consumer starts, after
                          `initSqlFrom`. Either may hold the output of `pg_dump` or
                          `mysqldump`, or migrations, whose Down sections are left
                          out.
                        maxLength: 262144
                        nullable: true
                        type: string
                      initSqlFrom:
                        description: ConfigMaps that hold SQL to run before the consumer
                          starts, in this order.
                        items:
                          description: A ConfigMap in the experiment's namespace,
                            or one key of it.
                          properties:
                            key:
                              description: The key. Without one, all `.sql` keys run
                                in a migration tool's order, less those that undo.
                              minLength: 1
                              nullable: true
                              type: string
                            name:
                              description: The ConfigMap's name.
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                      kind:
                        default: PostgreSQL
                        description: '`PostgreSQL` or `MySQL`. For MariaDB, set `MySQL`
                          and an `image`.'
                        enum:
                        - PostgreSQL
                        - MySQL
                        type: string
                      name:
                        description: The database to create, for an image that hard-codes
                          its name.
                        minLength: 1
                        nullable: true
                        type: string
                      password:
                        description: 'That user''s password. It guards only the sandbox:
                          never put a real one here.'
                        minLength: 1
                        nullable: true
                        type: string
                      resources:
                        description: The database's compute resources.
                        nullable: true
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container.

                              This is an alpha field and requires enabling the DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: Name must match the name of one entry
                                    in pod.spec.resourceClaims of the Pod where this
                                    field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: Request is the name chosen for a request
                                    in the referenced claim. If empty, everything
                                    from the claim is made available, otherwise only
                                    the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Limits describes the maximum amount of compute
                              resources allowed. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                          requests:
                            additionalProperties:
                              description: "Quantity is a fixed-point representation
                                of a number. It provides convenient marshaling/unmarshaling
                                in JSON and YAML, in addition to String() and AsInt64()
                                accessors.\n\nThe serialization format is:\n\n```
                                <quantity>        ::= <signedNumber><suffix>\n\n\t(Note
                                that <suffix> may be empty, from the \"\" case in
                                <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ...
                                | 9 <digits>          ::= <digit> | <digit><digits>
                                <number>          ::= <digits> | <digits>.<digits>
                                | <digits>. | .<digits> <sign>            ::= \"+\"
                                | \"-\" <signedNumber>    ::= <number> | <sign><number>
                                <suffix>          ::= <binarySI> | <decimalExponent>
                                | <decimalSI> <binarySI>        ::= Ki | Mi | Gi |
                                Ti | Pi | Ei\n\n\t(International System of units;
                                See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>
                                \      ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note
                                that 1024 = 1Ki but 1000 = 1k; I didn't choose the
                                capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber>
                                | \"E\" <signedNumber> ```\n\nNo matter which of the
                                three exponent forms is used, no quantity may represent
                                a number greater than 2^63-1 in magnitude, nor may
                                it have more than 3 decimal places. Numbers larger
                                or more precise will be capped or rounded up. (E.g.:
                                0.1m will rounded up to 1m.) This may be extended
                                in the future if we require larger or smaller quantities.\n\nWhen
                                a Quantity is parsed from a string, it will remember
                                the type of suffix it had, and will use the same type
                                again when it is serialized.\n\nBefore serializing,
                                Quantity will be put in \"canonical form\". This means
                                that Exponent/suffix will be adjusted up or down (with
                                a corresponding increase or decrease in Mantissa)
                                such that:\n\n- No precision is lost - No fractional
                                digits will be emitted - The exponent (or suffix)
                                is as large as possible.\n\nThe sign will be omitted
                                unless the number is negative.\n\nExamples:\n\n- 1.5
                                will be serialized as \"1500m\" - 1.5Gi will be serialized
                                as \"1536Mi\"\n\nNote that the quantity will NEVER
                                be internally represented by a floating point number.
                                That is the whole point of this exercise.\n\nNon-canonical
                                values will still parse as long as they are well formed,
                                but will be re-emitted in their canonical form. (So
                                always use canonical form, or don't diff.)\n\nThis
                                format is intended to make it difficult to use these
                                numbers without writing some sort of special handling
                                code in the hopes that that will cause implementors
                                to also use a fixed point implementation."
                              x-kubernetes-int-or-string: true
                            description: 'Requests describes the minimum amount of
                              compute resources required. If Requests is omitted for
                              a container, it defaults to Limits if that is explicitly
                              specified, otherwise to an implementation-defined value.
                              Requests cannot exceed Limits. More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/'
                            type: object
                        type: object
                      seedSql:
                        description: 'SQL to run once, when the consumer is ready:
                          rows for the tables that it makes as it starts.'
                        maxLength: 262144
                        nullable: true
                        type: string
                      tls:
                        description: Whether consumers reach it over TLS. `$(CA_FILE)`
                          is the authority to trust.
                        type: boolean
                      user:
                        description: The user to create, for an image that hard-codes
                          one.
                        minLength: 1
                        nullable: true
                        type: string
                    type: object
                  effects:
                    description: Effects that add to those that Collider finds, or
                      that set the key or the guarantee of a found one.
                    items:
                      description: Adds a number to the effects that Collider finds,
                        or sets the key or the guarantee of a found one. It has one
                        of `query`, `http`, `mail`, `publish` and `redis`.
                      properties:
                        guarantee:
                          description: How often an effect may happen for one message.
                          enum:
                          - ExactlyOnce
                          - AtLeastOnce
                          - AtMostOnce
                          nullable: true
                          type: string
                        http:
                          description: Calls to an HTTP stub or companion.
                          nullable: true
                          properties:
                            key:
                              description: The header, or the field of a JSON or form
                                body, by which the far side recognizes a repeat. The
                                default is the stub's `key`.
                              maxLength: 128
                              minLength: 1
                              nullable: true
                              type: string
                            method:
                              description: The method. Without one, all count but
                                `GET`, `HEAD` and `OPTIONS`.
                              maxLength: 32
                              minLength: 1
                              nullable: true
                              type: string
                            path:
                              description: The path, without a query. `*` stands for
                                one segment, and the message's placeholders for their
                                values.
                              maxLength: 1024
                              minLength: 1
                              nullable: true
                              type: string
                            to:
                              description: The name of the stub or the companion.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - to
                          type: object
                        mail:
                          description: Mail to an SMTP stub or companion.
                          nullable: true
                          properties:
                            to:
                              description: The name of the stub or the companion.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - to
                          type: object
                        name:
                          description: What reports call this effect.
                          maxLength: 63
                          minLength: 1
                          type: string
                        publish:
                          description: Messages that the consumer publishes.
                          nullable: true
                          properties:
                            destination:
                              description: The queue, routing key or exchange, the
                                subject, or the topic.
                              maxLength: 255
                              minLength: 1
                              type: string
                            key:
                              description: The header, or the field of a JSON body,
                                by which readers recognize a repeat. The default is
                                any well-known message id.
                              maxLength: 128
                              minLength: 1
                              nullable: true
                              type: string
                          required:
                          - destination
                          type: object
                        query:
                          description: 'SQL that returns one number: a count, or a
                            total. It may hold the message''s placeholders.'
                          maxLength: 16384
                          minLength: 1
                          nullable: true
                          type: string
                        redis:
                          description: A number that a Redis companion keeps.
                          nullable: true
                          properties:
                            command:
                              description: A command that returns one number, such
                                as `[GET, total]`. A missing key counts as 0. Its
                                words may hold the message's placeholders.
                              items:
                                maxLength: 16384
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                            to:
                              description: The name of the companion. Its first port
                                is asked.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - command
                          - to
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of query, http, mail, publish and
                          redis
                        rule: '[has(self.query), has(self.http), has(self.mail), has(self.publish),
                          has(self.redis)].filter(set, set).size() == 1'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  failFast:
                    description: Plays the likeliest scenarios first, and ends the
                      run at its first violation.
                    type: boolean
                  fastForward:
                    default: true
                    description: Makes the broker give a message up at once. `false`
                      waits out its real timeouts.
                    type: boolean
                  faults:
                    description: The faults to play. With none, a run plays all that
                      a broker, a database or a peer may do, and searches.
                    items:
                      description: One entry of the fault schedule.
                      properties:
                        after:
                          description: Strikes on the clock instead, this long after
                            the publish.
                          maxLength: 32
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: write a number and a unit (ms, s, m or h), as
                              in 500ms or 1m30s
                            rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                        at:
                          description: Where in the handling of a message a fault
                            strikes.
                          enum:
                          - EveryStep
                          - BeforeStore
                          - AfterStore
                          - BeforeAck
                          - AfterAck
                          nullable: true
                          type: string
                        duration:
                          description: The least time for which a link stays down,
                            or a step is delayed. The default is `0s`, and `3s` for
                            `DatabaseOutage`.
                          maxLength: 32
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: write a number and a unit (ms, s, m or h), as
                              in 500ms or 1m30s
                            rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                        kind:
                          description: What goes wrong.
                          enum:
                          - Disconnect
                          - Crash
                          - Overlap
                          - DatabaseDisconnect
                          - Terminate
                          - DuplicatePublish
                          - BrokerRestart
                          - Replay
                          - Race
                          - Reorder
                          - Burst
                          - DatabaseOutage
                          - ErrorReply
                          - Delay
                          - Revoke
                          - KillChild
                          - FirstMessage
                          - Hang
                          - Poison
                          type: string
                        repeat:
                          description: How many times the same message is hit. The
                            default is 1.
                          format: uint32
                          maximum: 10
                          minimum: 1
                          nullable: true
                          type: integer
                        scenario:
                          description: Replays one scenario of an earlier run instead,
                            such as `disconnect-before-ack`.
                          maxLength: 253
                          minLength: 1
                          nullable: true
                          type: string
                        toxics:
                          description: Toxiproxy toxics that apply for the length
                            of the scenario.
                          items:
                            description: A Toxiproxy toxic.
                            properties:
                              attributes:
                                additionalProperties:
                                  format: int64
                                  type: integer
                                description: 'Toxiproxy''s attributes for this type,
                                  such as `latency: 100`.'
                                type: object
                              link:
                                default: Broker
                                description: The connection that it acts on.
                                enum:
                                - Broker
                                - Database
                                type: string
                              stream:
                                default: downstream
                                description: '`downstream` acts on data towards the
                                  consumer, `upstream` on data from it.'
                                enum:
                                - downstream
                                - upstream
                                type: string
                              toxicity:
                                default: 1
                                description: The chance that it applies to a connection.
                                format: double
                                maximum: 1
                                minimum: 0
                                type: number
                              type:
                                description: Toxiproxy's name for the toxic.
                                enum:
                                - latency
                                - bandwidth
                                - slicer
                                - slow_close
                                - limit_data
                                - timeout
                                - reset_peer
                                type: string
                            required:
                            - type
                            type: object
                          maxItems: 16
                          type: array
                      required:
                      - kind
                      type: object
                      x-kubernetes-validations:
                      - message: set at most one of at, after and scenario
                        rule: '(has(self.at) ? 1 : 0) + (has(self.after) ? 1 : 0)
                          + (has(self.scenario) ? 1 : 0) <= 1'
                    maxItems: 64
                    type: array
                  historyLimit:
                    description: How many finished runs to keep. The latest violating
                      run is kept besides. The default is 5.
                    format: uint32
                    maximum: 100
                    minimum: 1
                    nullable: true
                    type: integer
                  ignore:
                    description: 'What may differ after a fault: a table, a column
                      (`table.column`), a path inside JSON, a stub, a companion, a
                      pattern of Redis keys, a destination, or a host or an address
                      that the consumer dials.'
                    items:
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  message:
                    description: The message that each scenario publishes. Set this
                      or `messages`.
                    properties:
                      body:
                        description: The body, as text.
                        maxLength: 4194304
                        nullable: true
                        type: string
                      bodyBase64:
                        description: A binary body. Each nil UUID in text form becomes
                          the message's UUID.
                        maxLength: 4194304
                        nullable: true
                        type: string
                      destination:
                        description: The queue or routing key, the subject, the topic,
                          or a webhook's path. Without one, it is what the consumer
                          subscribes to.
                        maxLength: 255
                        type: string
                      encode:
                        description: The schema with which a JSON `body` is sent as
                          Protobuf or Avro.
                        nullable: true
                        properties:
                          avro:
                            description: The text of an Avro schema.
                            maxLength: 262144
                            minLength: 1
                            nullable: true
                            type: string
                          imports:
                            additionalProperties:
                              type: string
                            description: The text of each file that `protobuf` imports,
                              by its path. The well-known types need no entry.
                            maxProperties: 64
                            type: object
                          protobuf:
                            description: The text of a `.proto` file.
                            maxLength: 262144
                            minLength: 1
                            nullable: true
                            type: string
                          registry:
                            description: The name of an HTTP stub that plays a schema
                              registry. The body then gets Confluent's framing, and
                              the stub serves the schema.
                            maxLength: 63
                            minLength: 1
                            nullable: true
                            type: string
                          type:
                            description: The Protobuf message to use. It is needed
                              only if the body fits several of the file's messages.
                            maxLength: 255
                            minLength: 1
                            nullable: true
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of protobuf and avro
                          rule: has(self.protobuf) != has(self.avro)
                      exchange:
                        description: The RabbitMQ exchange. Without one, the destination
                          is a queue, or else a routing key that the consumer has
                          bound.
                        nullable: true
                        type: string
                      given:
                        description: SQL that runs before the first message of each
                          story, with this message's placeholders.
                        maxLength: 16384
                        minLength: 1
                        nullable: true
                        type: string
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers. Collider adds none of its own. On SQS
                          they are message attributes.
                        maxProperties: 64
                        type: object
                      key:
                        description: The Kafka record's key, or the message group
                          in a FIFO queue of SQS.
                        nullable: true
                        type: string
                      properties:
                        description: AMQP properties, for RabbitMQ.
                        properties:
                          appId:
                            description: The publishing application.
                            nullable: true
                            type: string
                          contentEncoding:
                            description: The encoding of the body.
                            nullable: true
                            type: string
                          contentType:
                            description: The MIME type of the body.
                            nullable: true
                            type: string
                          correlationId:
                            description: The correlation id.
                            nullable: true
                            type: string
                          deliveryMode:
                            description: 1 for a transient message, 2 for a persistent
                              one.
                            format: uint8
                            maximum: 2
                            minimum: 1
                            nullable: true
                            type: integer
                          expiration:
                            description: The time to live, in milliseconds.
                            nullable: true
                            type: string
                          messageId:
                            description: The message id, often `$(UUID)`.
                            nullable: true
                            type: string
                          priority:
                            description: The priority.
                            format: uint8
                            maximum: 255
                            minimum: 0
                            nullable: true
                            type: integer
                          replyTo:
                            description: Where replies go.
                            nullable: true
                            type: string
                          timestamp:
                            description: Seconds since the Unix epoch.
                            format: uint64
                            minimum: 0
                            nullable: true
                            type: integer
                          type:
                            description: The message type.
                            nullable: true
                            type: string
                          userId:
                            description: The publishing user.
                            nullable: true
                            type: string
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of body and bodyBase64
                      rule: has(self.body) != has(self.bodyBase64)
                  messages:
                    description: The messages of one story, in their order. Each is
                      tested in the state that the earlier ones leave.
                    items:
                      description: A message that scenarios publish. Its texts may
                        hold `$(UUID)`, `$(ID)`, `$(NOW)`, `$(NOW_MS)`, `$(ENTITY)`,
                        `$(ENTITY_ID)` and `$(SEQ)`.
                      properties:
                        body:
                          description: The body, as text.
                          maxLength: 4194304
                          nullable: true
                          type: string
                        bodyBase64:
                          description: A binary body. Each nil UUID in text form becomes
                            the message's UUID.
                          maxLength: 4194304
                          nullable: true
                          type: string
                        destination:
                          description: The queue or routing key, the subject, the
                            topic, or a webhook's path. Without one, it is what the
                            consumer subscribes to.
                          maxLength: 255
                          type: string
                        encode:
                          description: The schema with which a JSON `body` is sent
                            as Protobuf or Avro.
                          nullable: true
                          properties:
                            avro:
                              description: The text of an Avro schema.
                              maxLength: 262144
                              minLength: 1
                              nullable: true
                              type: string
                            imports:
                              additionalProperties:
                                type: string
                              description: The text of each file that `protobuf` imports,
                                by its path. The well-known types need no entry.
                              maxProperties: 64
                              type: object
                            protobuf:
                              description: The text of a `.proto` file.
                              maxLength: 262144
                              minLength: 1
                              nullable: true
                              type: string
                            registry:
                              description: The name of an HTTP stub that plays a schema
                                registry. The body then gets Confluent's framing,
                                and the stub serves the schema.
                              maxLength: 63
                              minLength: 1
                              nullable: true
                              type: string
                            type:
                              description: The Protobuf message to use. It is needed
                                only if the body fits several of the file's messages.
                              maxLength: 255
                              minLength: 1
                              nullable: true
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of protobuf and avro
                            rule: has(self.protobuf) != has(self.avro)
                        exchange:
                          description: The RabbitMQ exchange. Without one, the destination
                            is a queue, or else a routing key that the consumer has
                            bound.
                          nullable: true
                          type: string
                        given:
                          description: SQL that runs before the first message of each
                            story, with this message's placeholders.
                          maxLength: 16384
                          minLength: 1
                          nullable: true
                          type: string
                        headers:
                          additionalProperties:
                            type: string
                          description: Headers. Collider adds none of its own. On
                            SQS they are message attributes.
                          maxProperties: 64
                          type: object
                        key:
                          description: The Kafka record's key, or the message group
                            in a FIFO queue of SQS.
                          nullable: true
                          type: string
                        properties:
                          description: AMQP properties, for RabbitMQ.
                          properties:
                            appId:
                              description: The publishing application.
                              nullable: true
                              type: string
                            contentEncoding:
                              description: The encoding of the body.
                              nullable: true
                              type: string
                            contentType:
                              description: The MIME type of the body.
                              nullable: true
                              type: string
                            correlationId:
                              description: The correlation id.
                              nullable: true
                              type: string
                            deliveryMode:
                              description: 1 for a transient message, 2 for a persistent
                                one.
                              format: uint8
                              maximum: 2
                              minimum: 1
                              nullable: true
                              type: integer
                            expiration:
                              description: The time to live, in milliseconds.
                              nullable: true
                              type: string
                            messageId:
                              description: The message id, often `$(UUID)`.
                              nullable: true
                              type: string
                            priority:
                              description: The priority.
                              format: uint8
                              maximum: 255
                              minimum: 0
                              nullable: true
                              type: integer
                            replyTo:
                              description: Where replies go.
                              nullable: true
                              type: string
                            timestamp:
                              description: Seconds since the Unix epoch.
                              format: uint64
                              minimum: 0
                              nullable: true
                              type: integer
                            type:
                              description: The message type.
                              nullable: true
                              type: string
                            userId:
                              description: The publishing user.
                              nullable: true
                              type: string
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of body and bodyBase64
                        rule: has(self.body) != has(self.bodyBase64)
                    maxItems: 8
                    minItems: 1
                    type: array
                  parallelism:
                    description: How many sandboxes share a run's scenarios. The default
                      is 1 on a cluster, and as many as the machine has room for in
                      a local run.
                    format: uint32
                    maximum: 32
                    minimum: 1
                    nullable: true
                    type: integer
                  pods:
                    description: Settings for every pod of a run.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add. Those under `collider.dev/`
                          are reserved.
                        type: object
                      imagePullSecrets:
                        description: Secrets for pulling images.
                        items:
                          description: LocalObjectReference contains enough information
                            to let you locate the referenced object inside the same
                            namespace.
                          properties:
                            name:
                              description: 'Name of the referent. This field is effectively
                                required, but due to backwards compatibility is allowed
                                to be empty. Instances of this type with an empty
                                value here are almost certainly wrong. More info:
                                https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add. Those under `collider.dev/` are
                          reserved.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a node must have.
                        type: object
                      priorityClassName:
                        description: The pods' priority class.
                        nullable: true
                        type: string
                      tolerations:
                        description: Taints to tolerate.
                        items:
                          description: The pod this Toleration is attached to tolerates
                            any taint that matches the triple <key,value,effect> using
                            the matching operator <operator>.
                          properties:
                            effect:
                              description: Effect indicates the taint effect to match.
                                Empty means match all taint effects. When specified,
                                allowed values are NoSchedule, PreferNoSchedule and
                                NoExecute.
                              type: string
                            key:
                              description: Key is the taint key that the toleration
                                applies to. Empty means match all taint keys. If the
                                key is empty, operator must be Exists; this combination
                                means to match all values and all keys.
                              type: string
                            operator:
                              description: Operator represents a key's relationship
                                to the value. Valid operators are Exists and Equal.
                                Defaults to Equal. Exists is equivalent to wildcard
                                for value, so that a pod can tolerate all taints of
                                a particular category.
                              type: string
                            tolerationSeconds:
                              description: TolerationSeconds represents the period
                                of time the toleration (which must be of effect NoExecute,
                                otherwise this field is ignored) tolerates the taint.
                                By default, it is not set, which means tolerate the
                                taint forever (do not evict). Zero and negative values
                                will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: Value is the taint value the toleration
                                matches to. If the operator is Exists, the value should
                                be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                  ports:
                    description: Further ports that lead to the servers, for a consumer
                      that does not dial the usual ones.
                    items:
                      description: A further port at which the consumer reaches a
                        server, as a compose file publishes one.
                      properties:
                        published:
                          description: The port that the consumer dials, at `localhost`
                            or at the server's own names.
                          format: uint16
                          maximum: 65535
                          minimum: 1
                          type: integer
                        target:
                          description: The usual port of the broker or the database,
                            or that of a companion or a stub.
                          format: uint16
                          maximum: 65535
                          minimum: 1
                          type: integer
                      required:
                      - published
                      - target
                      type: object
                    maxItems: 16
                    type: array
                  schedule:
                    description: 'When to run again: a cron line of five fields, or
                      a name such as `@hourly`.'
                    maxLength: 128
                    minLength: 1
                    nullable: true
                    type: string
                  search:
                    description: The search for bugs that take several faults. It
                      is on unless `faults` is set; then `{}` turns it on.
                    nullable: true
                    properties:
                      budget:
                        description: How long a run spends on scenarios of several
                          faults. The default is `5m`.
                        maxLength: 32
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: write a number and a unit (ms, s, m or h), as in
                            500ms or 1m30s
                          rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                      faults:
                        description: The most faults that strike one message. The
                          default is 2.
                        format: uint32
                        maximum: 3
                        minimum: 1
                        nullable: true
                        type: integer
                    type: object
                  skip:
                    description: Kinds and scenarios that are left out, because their
                      findings are accepted. The verdict lists them.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  stubs:
                    description: HTTP and mail services that Collider plays itself.
                      Each call is a step.
                    items:
                      description: A service that Collider plays itself, such as a
                        payment provider or a mail server.
                      properties:
                        aliases:
                          description: More host names that lead to it, for an image
                            that hard-codes one.
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          maxItems: 16
                          type: array
                        guarantee:
                          description: How often an effect may happen for one message.
                          enum:
                          - ExactlyOnce
                          - AtLeastOnce
                          - AtMostOnce
                          nullable: true
                          type: string
                        key:
                          description: The header, or the field of a JSON or form
                            body, by which it recognizes a repeated call. The default
                            is any well-known idempotency key.
                          maxLength: 128
                          minLength: 1
                          nullable: true
                          type: string
                        name:
                          description: Its host name. For `psp`, the consumer's `env`,
                            `args` and `files` may also hold `$(PSP_HOST)` and `$(PSP_PORT)`.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: The port that the consumer dials. The default
                            is 80 for HTTP, 443 with `tls`, and 25 for SMTP.
                          format: uint16
                          maximum: 65535
                          minimum: 1
                          nullable: true
                          type: integer
                        protocol:
                          default: HTTP
                          description: '`HTTP` or `SMTP`.'
                          enum:
                          - HTTP
                          - SMTP
                          type: string
                        responses:
                          description: What it answers. The first match wins; with
                            none, the answer is 200 and `{}`.
                          items:
                            description: An answer of an HTTP stub. Its texts may
                              hold the placeholders of the message that the call names,
                              or else of the latest.
                            properties:
                              body:
                                description: The body. The default is `{}`.
                                maxLength: 4194304
                                nullable: true
                                type: string
                              headers:
                                additionalProperties:
                                  type: string
                                description: Headers. `Content-Type` is `application/json`
                                  unless it is set here.
                                type: object
                              method:
                                description: The method that it answers. Without one,
                                  any.
                                maxLength: 32
                                minLength: 1
                                nullable: true
                                type: string
                              path:
                                description: The path that it answers, without a query.
                                  `*` stands for one segment. Without one, any.
                                maxLength: 1024
                                minLength: 1
                                nullable: true
                                type: string
                              status:
                                description: The status. The default is 200.
                                format: uint16
                                maximum: 599
                                minimum: 200
                                nullable: true
                                type: integer
                            type: object
                          maxItems: 64
                          type: array
                        tls:
                          description: Whether consumers reach it over TLS. `$(CA_FILE)`
                            is the authority to trust. SMTP uses STARTTLS, except
                            on port 465.
                          type: boolean
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .responses
                        message: only an HTTP stub has responses
                        rule: '!has(self.responses) || self.protocol == ''HTTP'''
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  suspend:
                    description: Starts no new run, except on request. A run in progress
                      goes on.
                    type: boolean
                  timeZone:
                    description: The schedule's IANA time zone. The default is UTC.
                    maxLength: 64
                    minLength: 1
                    nullable: true
                    type: string
                  timeouts:
                    description: How long to wait.
                    properties:
                      run:
                        description: For the whole run, not counting time in the queue.
                          The default is `30m`.
                        maxLength: 32
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: write a number and a unit (ms, s, m or h), as in
                            500ms or 1m30s
                          rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                      scenario:
                        description: For one scenario to settle. The default is `60s`.
                        maxLength: 32
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: write a number and a unit (ms, s, m or h), as in
                            500ms or 1m30s
                          rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                      startup:
                        description: For the sandbox, or a replacement pod, to start.
                          The default is `5m`.
                        maxLength: 32
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: write a number and a unit (ms, s, m or h), as in
                            500ms or 1m30s
                          rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')
                    type: object
                required:
                - broker
                - consumer
                type: object
                x-kubernetes-validations:
                - fieldPath: .consumer.replicas
                  message: Overlap needs at least two replicas
                  rule: '!has(self.faults) || self.consumer.replicas > 1 || self.faults.all(f,
                    f.kind != ''Overlap'')'
                - fieldPath: .message
                  message: set exactly one of message and messages
                  rule: has(self.message) != has(self.messages)
                - fieldPath: .timeZone
                  message: a time zone needs a schedule
                  rule: '!has(self.timeZone) || has(self.schedule)'
                - fieldPath: .message.exchange
                  message: only RabbitMQ has exchanges
                  rule: '!has(self.message) || !has(self.message.exchange) || self.broker.kind
                    == ''RabbitMQ'''
                - fieldPath: .message.key
                  message: only Kafka has keys, and SQS for a FIFO queue; a routing
                    key or a subject goes in destination
                  rule: '!has(self.message) || !has(self.message.key) || self.broker.kind
                    in [''Kafka'', ''SQS'']'
              trigger:
                description: Why the run was started.
                enum:
                - Created
                - Changed
                - Requested
                - Scheduled
                - Retry
                type: string
            required:
            - experiment
            - fingerprint
            - number
            - template
            - trigger
            type: object
            x-kubernetes-validations:
            - message: a run's spec cannot be changed
              rule: self == oldSelf
          status:
            description: What a run has shown so far.
            nullable: true
            properties:
              bookmark:
                description: Where its search stopped, if any is left.
                nullable: true
                properties:
                  digest:
                    description: The digest of the image that was searched. Another
                      image starts from the beginning.
                    type: string
                  marks:
                    description: Short hashes of what need not be played again.
                    type: string
                  passed:
                    description: How many scenarios of several faults have passed.
                    format: uint32
                    minimum: 0
                    type: integer
                required:
                - marks
                - passed
                type: object
              cause:
                description: What the history shows of how a violation came about.
                enum:
                - RepeatedWrite
                - GuardIgnored
                - GuardMissed
                - CheckRace
                - MarkAfterEffect
                - BlindRetry
                - UnfencedLease
                - RepeatedInRedis
                - NoKey
                - NewKey
                - OffsetOutsideTransaction
                - RepeatedMail
                - UnclaimedRow
                - AckedEarly
                - AckedPast
                - ErrorIgnored
                - RefusalIgnored
                - FailedMemberAcked
                - ChildIgnored
                - AckedInShutdown
                - AckedOnRevoke
                - StartedAtEnd
                - Discarded
                - MarkBeforeEffect
                - ClaimInRedis
                - SkippedAfterCommit
                - MarkedBeforeSent
                - BatchSkipped
                - StatementRetried
                - SplitCommit
                - ParkedHalfDone
                - SharedGuard
                - LostWithNoFault
                - RepeatDiffers
                - LostUpdate
                - StaleWrite
                - EarlyMessageDropped
                - OrderBroken
                - SentBeforeCommit
                - DuplicateKeyRetried
                - ErrorLoop
                - NoRollback
                - NeverReconnects
                - NeverResubscribes
                - NeverAnswers
                - NeverClaims
                - NoTimeout
                - PoisonKept
                - WrongMode
                - Unexplained
                nullable: true
                type: string
              coverage:
                description: How much of the search it has covered.
                nullable: true
                properties:
                  earlier:
                    description: Those of several faults that passed in the runs which
                      this one continues.
                    format: uint32
                    minimum: 0
                    type: integer
                  left:
                    description: Those that are known and not yet played. The next
                      scheduled run starts with them.
                    format: uint32
                    minimum: 0
                    type: integer
                  played:
                    description: Those that this run played.
                    format: uint32
                    minimum: 0
                    type: integer
                  pruned:
                    description: Those that need no playing, because another stands
                      for them.
                    format: uint32
                    minimum: 0
                    type: integer
                required:
                - left
                - played
                - pruned
                type: object
              finishTime:
                description: When the run got its verdict.
                format: date-time
                nullable: true
                type: string
              image:
                description: The consumer's image.
                nullable: true
                type: string
              imageId:
                description: The digest of that image, as it ran.
                nullable: true
                type: string
              isolation:
                description: What the cluster makes of a sandbox's NetworkPolicy.
                enum:
                - Enforced
                - NotEnforced
                nullable: true
                type: string
              logs:
                description: The last lines of the consumer's log.
                items:
                  type: string
                type: array
              message:
                description: The cause of the verdict or of the wait, and what to
                  change.
                nullable: true
                type: string
              model:
                description: What the model checker says of this broker and mode.
                nullable: true
                properties:
                  counterexample:
                    description: The shortest sequence of steps that breaks the property.
                    items:
                      type: string
                    type: array
                  depth:
                    description: The depth of the search.
                    format: uint64
                    minimum: 0
                    type: integer
                  holds:
                    description: Whether every message takes effect exactly once,
                      under every fault.
                    type: boolean
                  states:
                    description: The number of distinct states.
                    format: uint64
                    minimum: 0
                    type: integer
                required:
                - depth
                - holds
                - states
                type: object
              observed:
                description: The executions counted in the worst scenario.
                format: double
                nullable: true
                type: number
              omitted:
                description: Those that were played, and that `scenarios` has no room
                  for.
                properties:
                  inconclusive:
                    default: 0
                    description: Those that could not tell.
                    format: uint32
                    minimum: 0
                    type: integer
                  verified:
                    default: 0
                    description: Those that passed.
                    format: uint32
                    minimum: 0
                    type: integer
                  violated:
                    default: 0
                    description: Those that failed.
                    format: uint32
                    minimum: 0
                    type: integer
                type: object
              oracle:
                description: The version of the rules that judged it. A verdict can
                  regress only from one by the same rules.
                format: uint32
                minimum: 0
                type: integer
              phase:
                default: Pending
                description: How far the run has come.
                enum:
                - Pending
                - Provisioning
                - Running
                - Finished
                type: string
              planned:
                description: How many scenarios the run means to play.
                format: uint32
                minimum: 0
                nullable: true
                type: integer
              predicted:
                description: The executions that the model allows in the worst scenario.
                nullable: true
                type: string
              reason:
                description: The cause of the verdict or of the wait, as one CamelCase
                  word.
                nullable: true
                type: string
              sandboxRemoved:
                description: Whether the sandbox is gone.
                type: boolean
              scenarios:
                description: The scenarios that have been played.
                items:
                  description: One schedule of faults, on fresh messages.
                  properties:
                    allowances:
                      description: The allowances that cover its differences.
                      items:
                        description: Why a difference from a run with no fault is
                          no violation.
                        enum:
                        - Ignored
                        - Guaranteed
                        - Deduplicated
                        - Unavoidable
                        - DeadLettered
                        - Background
                        - Bookkeeping
                        - Expires
                        type: string
                      type: array
                    at:
                      description: Where the fault struck.
                      type: string
                    cause:
                      description: What the history shows of how a violation came
                        about.
                      enum:
                      - RepeatedWrite
                      - GuardIgnored
                      - GuardMissed
                      - CheckRace
                      - MarkAfterEffect
                      - BlindRetry
                      - UnfencedLease
                      - RepeatedInRedis
                      - NoKey
                      - NewKey
                      - OffsetOutsideTransaction
                      - RepeatedMail
                      - UnclaimedRow
                      - AckedEarly
                      - AckedPast
                      - ErrorIgnored
                      - RefusalIgnored
                      - FailedMemberAcked
                      - ChildIgnored
                      - AckedInShutdown
                      - AckedOnRevoke
                      - StartedAtEnd
                      - Discarded
                      - MarkBeforeEffect
                      - ClaimInRedis
                      - SkippedAfterCommit
                      - MarkedBeforeSent
                      - BatchSkipped
                      - StatementRetried
                      - SplitCommit
                      - ParkedHalfDone
                      - SharedGuard
                      - LostWithNoFault
                      - RepeatDiffers
                      - LostUpdate
                      - StaleWrite
                      - EarlyMessageDropped
                      - OrderBroken
                      - SentBeforeCommit
                      - DuplicateKeyRetried
                      - ErrorLoop
                      - NoRollback
                      - NeverReconnects
                      - NeverResubscribes
                      - NeverAnswers
                      - NeverClaims
                      - NoTimeout
                      - PoisonKept
                      - WrongMode
                      - Unexplained
                      nullable: true
                      type: string
                    deliveries:
                      default: 0
                      description: How often the broker delivered the message.
                      format: uint32
                      minimum: 0
                      type: integer
                    durationMs:
                      default: 0
                      description: Milliseconds from the publish until the consumer
                        was ready for the next scenario.
                      format: uint64
                      minimum: 0
                      type: integer
                    effects:
                      description: How each effect changed.
                      items:
                        description: How one effect changed in a scenario.
                        properties:
                          baseline:
                            description: The change that one fault-free message makes.
                            format: double
                            type: number
                          delta:
                            description: The change in this scenario.
                            format: double
                            type: number
                          name:
                            description: The effect's name.
                            type: string
                        required:
                        - baseline
                        - delta
                        - name
                        type: object
                      type: array
                    fault:
                      description: The kind of its first fault.
                      enum:
                      - Disconnect
                      - Crash
                      - Overlap
                      - DatabaseDisconnect
                      - Terminate
                      - DuplicatePublish
                      - BrokerRestart
                      - Replay
                      - Race
                      - Reorder
                      - Burst
                      - DatabaseOutage
                      - ErrorReply
                      - Delay
                      - Revoke
                      - KillChild
                      - FirstMessage
                      - Hang
                      - Poison
                      type: string
                    faults:
                      description: The kinds of all its faults, in order.
                      items:
                        description: What goes wrong.
                        enum:
                        - Disconnect
                        - Crash
                        - Overlap
                        - DatabaseDisconnect
                        - Terminate
                        - DuplicatePublish
                        - BrokerRestart
                        - Replay
                        - Race
                        - Reorder
                        - Burst
                        - DatabaseOutage
                        - ErrorReply
                        - Delay
                        - Revoke
                        - KillChild
                        - FirstMessage
                        - Hang
                        - Poison
                        type: string
                      type: array
                    hits:
                      default: 0
                      description: How often the fault fired.
                      format: uint32
                      minimum: 0
                      type: integer
                    message:
                      description: The cause of the verdict.
                      nullable: true
                      type: string
                    name:
                      description: A name that is stable from run to run. `faults[].scenario`
                        replays it.
                      type: string
                    observed:
                      description: How many times the effect happened that is furthest
                        from the prediction, whether or not that is allowed.
                      format: double
                      type: number
                    outcome:
                      description: What became of a message.
                      enum:
                      - ExactlyOnce
                      - Duplicated
                      - Lost
                      - Partial
                      - Stuck
                      - DeadLettered
                      - Diverged
                      nullable: true
                      type: string
                    predicted:
                      default: []
                      description: The executions that the model allows.
                      items:
                        format: uint32
                        minimum: 0
                        type: integer
                      type: array
                    reason:
                      description: The cause of the verdict, as one CamelCase word.
                      nullable: true
                      type: string
                    verdict:
                      description: The scenario's verdict.
                      enum:
                      - Verified
                      - Inconclusive
                      - Violated
                      type: string
                  required:
                  - at
                  - fault
                  - name
                  - observed
                  - verdict
                  type: object
                type: array
              serverLogs:
                description: The last lines of the broker's, the database's and each
                  companion's log, unless the run passed.
                items:
                  type: string
                type: array
              startTime:
                description: When the run left the queue.
                format: date-time
                nullable: true
                type: string
              verdict:
                description: What a run or a scenario showed. They are ordered from
                  best to worst.
                enum:
                - Verified
                - Inconclusive
                - Violated
                nullable: true
                type: string
              warnings:
                description: The allowances that were used, and remarks. They do not
                  change the verdict.
                items:
                  description: An allowance that was used, or a remark. It does not
                    decide the verdict.
                  properties:
                    allowance:
                      description: Why a difference from a run with no fault is no
                        violation.
                      enum:
                      - Ignored
                      - Guaranteed
                      - Deduplicated
                      - Unavoidable
                      - DeadLettered
                      - Background
                      - Bookkeeping
                      - Expires
                      nullable: true
                      type: string
                    effect:
                      description: The effect that it is about, if it is about one.
                      type: string
                    message:
                      description: What happened. It holds no value from a row or
                        a call.
                      type: string
                    scenario:
                      description: The first scenario that showed it, if one did.
                      type: string
                  required:
                  - message
                  type: object
                type: array
            type: object
            x-kubernetes-validations:
            - message: a finished run needs a verdict
              rule: self.phase != 'Finished' || has(self.verdict)
            - message: a finished run's verdict cannot be changed
              rule: oldSelf.phase != 'Finished' || (self.phase == 'Finished' && has(self.verdict)
                && self.verdict == oldSelf.verdict && (!has(oldSelf.reason) || (has(self.reason)
                && self.reason == oldSelf.reason)))
        required:
        - spec
        title: CollisionRun
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: collider/templates/aggregated-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: collider-view
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [collider.dev]
    resources: [collisionexperiments, collisionruns]
    verbs: [get, list, watch]
---
# Source: collider/templates/aggregated-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: collider-edit
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Not their status, which holds the verdicts.
  - apiGroups: [collider.dev]
    resources: [collisionexperiments, collisionruns]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]

---
# Source: collider/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: collider
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [collider.dev]
    resources: [collisionexperiments]
    verbs: [get, list, watch]
  - apiGroups: [collider.dev]
    resources: [collisionruns]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [collider.dev]
    resources: [collisionexperiments/status, collisionruns/status]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts]
    verbs: [get, create, delete]
  # To notice that the SQL of initSqlFrom has changed.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, create, delete]
  # To see whether pods.labels would put a sandbox behind one.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  # A Job reports a refused pod only in events.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Only runners use these two, but the operator can grant only what it holds.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch]
---
# Source: collider/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: collider
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: collider
subjects:
  - kind: ServiceAccount
    name: collider
    namespace: collider-system
---
# Source: collider/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: collider-election
  namespace: collider-system
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [collider]
    verbs: [get, update]
---
# Source: collider/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: collider-election
  namespace: collider-system
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: collider-election
subjects:
  - kind: ServiceAccount
    name: collider
    namespace: collider-system

---
# Source: collider/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: collider
  namespace: collider-system
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
spec:
  selector:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics

---
# Source: collider/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: collider
  namespace: collider-system
  labels:
    app.kubernetes.io/name: collider
    app.kubernetes.io/instance: collider
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: collider
      app.kubernetes.io/instance: collider
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: collider
        app.kubernetes.io/name: collider
        app.kubernetes.io/version: 0.3.0
    spec:
      serviceAccountName: collider
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: collider
              app.kubernetes.io/instance: collider
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "collider:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - --lease=collider
            - --max-concurrent-runs=4
            - --max-run-time=6h
            - --network-policy=true
            - --require-isolation
            - --runner-image=collider:0.3.0
            - --runner-pull-policy=IfNotPresent
            - --server-image=kafka=docker.io/apache/kafka:4.3.0
            - --server-image=mysql=docker.io/library/mysql:8.4
            - --server-image=nats=docker.io/library/nats:2.14
            - --server-image=postgresql=docker.io/library/postgres:17
            - --server-image=rabbitmq=docker.io/library/rabbitmq:4.2
            - --server-image=redis=docker.io/library/redis:7.4
            - --server-image=sqs=docker.io/softwaremill/elasticmq-native:1.7.1
            - --server-image=toxiproxy=ghcr.io/shopify/toxiproxy:2.12.0
            - '--runner-resources={"limits":{"memory":"512Mi"},"requests":{"cpu":"50m","memory":"64Mi"}}'
            - '--toxiproxy-resources={"limits":{"memory":"128Mi"},"requests":{"cpu":"10m","memory":"16Mi"}}'
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: RUST_LOG
              value: "info"
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 3
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
