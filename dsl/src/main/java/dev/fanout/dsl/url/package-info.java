/** URL parsing by the WHATWG standard. */
package dev.fanout.dsl.url;
