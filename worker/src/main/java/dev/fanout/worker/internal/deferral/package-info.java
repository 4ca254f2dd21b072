/** Why and how a task waits without a thread. */
package dev.fanout.worker.internal.deferral;
