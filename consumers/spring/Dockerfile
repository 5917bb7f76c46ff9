ARG BUILD_IMAGE=docker.io/library/maven:3.9-eclipse-temurin-17
ARG RUNTIME_IMAGE=docker.io/library/eclipse-temurin:17-jre

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY pom.xml .
COPY src src
RUN mvn --batch-mode --quiet package \
    && java -Djarmode=tools -jar target/payments.jar extract --destination /out

FROM ${RUNTIME_IMAGE}
WORKDIR /app
COPY --from=build /out .
# A start that stops short of connecting archives the classes for later starts. The archive is
# void once the jars' times change, and layers keep whole seconds only.
RUN touch --date=@1 payments.jar lib/* \
    && java -XX:ArchiveClassesAtExit=classes.jsa -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -Xlog:cds=error -Dspring.context.exit=onRefresh -jar payments.jar fixed
USER 65532:65532
ENTRYPOINT ["java", "-XX:SharedArchiveFile=classes.jsa", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", "payments.jar"]
CMD ["fixed"]
