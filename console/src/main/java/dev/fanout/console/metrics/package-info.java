/** The Prometheus metrics and the health check. */
package dev.fanout.console.metrics;
