FROM dev.test/base:dev
COPY --from=files /jre /opt/java/openjdk
ENV JAVA_HOME=/opt/java/openjdk PATH=/opt/java/openjdk/bin:$PATH
# An application's class archive builds on this one.
RUN java -Xshare:dump
