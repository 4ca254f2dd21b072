package dev.fanout.spring.autoconfigure;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code fanout.*} properties.
 *
 * @param db URL of Fanout's database, with the user and password. By default, those of the application's DataSource.
 * @param kafka Kafka's bootstrap list. By default, spring.kafka.bootstrap-servers.
 * @param kafkaConfig File of Kafka client properties, which override those of spring.kafka.
 * @param kafkaProperties Kafka client properties, which override all others.
 * @param topicPrefix Start of the names of topics and consumer groups, for a shared Kafka cluster.
 * @param runWorker Whether this application runs tasks.
 * @param threads Size of the worker's thread pool.
 * @param maxPollRecords Messages per poll. A job buffers up to ten polls.
 * @param runScheduler Whether this application fires schedules and dispatches tasks. At least one process must.
 * @param keepRuns How long finished runs and their tasks are kept.
 * @param jobFiles Resource patterns of job files.
 * @param embedded Whether to start Kafka and PostgreSQL for local development. Needs fanout-embedded.
 * @param home Data directory of the embedded servers.
 */
@ConfigurationProperties("fanout")
public record FanoutProperties(
        @Nullable String db,
        @Nullable String kafka,
        @Nullable String kafkaConfig,
        @DefaultValue Map<String, String> kafkaProperties,
        @Nullable String topicPrefix,
        @DefaultValue("true") boolean runWorker,
        @DefaultValue("10") int threads,
        @DefaultValue("200") int maxPollRecords,
        @DefaultValue("true") boolean runScheduler,
        @DefaultValue("14d") Duration keepRuns,
        @DefaultValue("classpath*:fanout/*.yaml") List<String> jobFiles,
        @DefaultValue("false") boolean embedded,
        @DefaultValue(".fanout") String home) {}
