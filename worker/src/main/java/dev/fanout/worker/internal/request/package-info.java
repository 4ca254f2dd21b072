/** Builds HTTP requests, and decides which origin receives which secret. */
package dev.fanout.worker.internal.request;
