/** JSON as Fanout reads and writes it, with exact numbers and limited nesting. */
package dev.fanout.internal.json;
