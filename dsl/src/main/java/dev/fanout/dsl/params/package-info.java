/** A job's parameters: their declarations, and the conversion of the values that a run is started with. */
@NullMarked
package dev.fanout.dsl.params;

import org.jspecify.annotations.NullMarked;
