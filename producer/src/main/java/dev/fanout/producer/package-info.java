/** The public API that starts, schedules and awaits runs. */
package dev.fanout.producer;
