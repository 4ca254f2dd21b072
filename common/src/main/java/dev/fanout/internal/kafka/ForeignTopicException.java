package dev.fanout.internal.kafka;

import dev.fanout.api.BadInputException;

/** Another installation uses a job's topic. Each would discard the other's task messages. */
public final class ForeignTopicException extends BadInputException {
    ForeignTopicException(String topic) {
        super("the topic " + topic
                + " belongs to another Fanout installation; give this one its own --topic-prefix (FANOUT_TOPIC_PREFIX), or delete the consumer group "
                + topic + " if this database replaces the other");
    }
}
