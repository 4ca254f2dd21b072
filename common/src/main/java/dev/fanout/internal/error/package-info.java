/** The classification of failures. */
package dev.fanout.internal.error;
