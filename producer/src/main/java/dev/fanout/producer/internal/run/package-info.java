/** Starting, planning and ending runs. */
package dev.fanout.producer.internal.run;
