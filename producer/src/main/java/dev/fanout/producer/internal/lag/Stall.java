package dev.fanout.producer.internal.lag;

import dev.fanout.store.cluster.StallCause;

/** Why a job's due work is not advancing. {@code reason} is written for an operator. */
public record Stall(StallCause cause, String reason) {}
