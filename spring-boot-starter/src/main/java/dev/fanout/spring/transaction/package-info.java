/** Connects Spring's transactions with Fanout's. It is not API. */
package dev.fanout.spring.transaction;
