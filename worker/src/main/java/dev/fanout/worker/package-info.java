/** The public API that runs tasks. */
package dev.fanout.worker;
