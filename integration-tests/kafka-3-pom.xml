<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of the Kafka 3 broker that .ci/kafka-3 tests against. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.fanout</groupId>
  <artifactId>kafka-3-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>3.9.1</version>
    </dependency>
  </dependencies>
</project>
