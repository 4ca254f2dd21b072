/** The web server for the console, the metrics and the health check. */
package dev.fanout.console;
