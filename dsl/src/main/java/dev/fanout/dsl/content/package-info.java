/** Decompresses, decodes and parses response bodies and files. */
package dev.fanout.dsl.content;
