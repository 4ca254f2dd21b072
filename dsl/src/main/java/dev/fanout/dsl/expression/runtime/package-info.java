/** The nodes and operators that evaluate a jq program. */
package dev.fanout.dsl.expression.runtime;
