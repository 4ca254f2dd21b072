/** Creates and inspects topics and consumer groups. */
package dev.fanout.producer.internal.topic;
