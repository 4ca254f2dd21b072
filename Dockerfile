FROM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q -Dunchecked -Dmaven.test.skip -Dembedded.scope=provided -pl cli -am package \
 && mkdir /opt/fanout \
 && mv cli/target/lib /opt/fanout/lib \
 && mv cli/target/fanout-cli-*.jar /opt/fanout/lib/ \
 && install -D cli/src/bin/fanout /opt/fanout/bin/fanout \
 && cp deploy/healthcheck /opt/fanout/bin/fanout-healthcheck \
 && chmod -R a+rX /opt/fanout && chmod a+x /opt/fanout/bin/*

FROM eclipse-temurin:25-jre
RUN useradd --uid 10001 --create-home fanout
COPY --from=build /opt/fanout /opt/fanout
ENV PATH=/opt/fanout/bin:$PATH
USER 10001
WORKDIR /home/fanout
ENTRYPOINT ["fanout"]
CMD ["--help"]
