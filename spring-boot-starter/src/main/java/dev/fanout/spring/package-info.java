/** What a Spring Boot application uses: {@link dev.fanout.spring.Fanout} and {@link dev.fanout.spring.FanoutHandler}. */
package dev.fanout.spring;
