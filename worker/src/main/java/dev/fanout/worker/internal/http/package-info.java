/** Sends HTTP requests and reads their responses. */
package dev.fanout.worker.internal.http;
