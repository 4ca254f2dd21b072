/** The operations behind the commands and the console. */
package dev.fanout.producer.internal.admin;
