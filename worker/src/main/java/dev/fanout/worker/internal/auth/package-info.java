/** Obtains, sends and renews the credentials of a job's {@code http.auth}. */
package dev.fanout.worker.internal.auth;
