/** String utilities for names and error messages. */
package dev.fanout.internal.text;
