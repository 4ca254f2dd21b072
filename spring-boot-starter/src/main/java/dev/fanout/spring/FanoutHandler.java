package dev.fanout.spring;

import dev.fanout.api.Task;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method the handler of a queue job. Its parameters are the payload and, optionally, the {@link Task}.
 * The settings are those of a job file.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface FanoutHandler {
    /** Returns the job's name. */
    String job();

    /** Returns the maximum number of attempts. */
    int attempts() default 10;

    /** Returns the delay before the first retry. */
    String backoff() default "2s";

    /** Returns the time limit of one attempt. */
    String timeout() default "60s";

    /** Returns the limit of starts across the cluster, such as {@code 5/s}. By default there is none. */
    String rate() default "";

    /** Returns the limit of running tasks across the cluster or, with {@link #per}, for each key. 0 means no limit. */
    int concurrency() default 0;

    /** Returns a jq expression for the key of {@link #concurrency}, such as {@code $payload.account}. */
    String per() default "";

    /** Returns how many of the job's tasks one worker runs at once. 0 means all of its threads. */
    int maxThreads() default 0;

    /** Returns the partition count, which is the maximum number of workers. */
    int partitions() default 24;
}
