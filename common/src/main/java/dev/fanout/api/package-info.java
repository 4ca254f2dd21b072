/** What handlers and applications use: the {@link dev.fanout.api.Handler} contract and Fanout's exceptions. */
package dev.fanout.api;
