/** The demo, with its sample job and site. */
package dev.fanout.cli.demo;
