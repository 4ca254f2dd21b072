/** The console's pages, forms and JSON API. */
package dev.fanout.console.web;
