/** Fixtures for the tests of all modules: databases, temporary files and a stub HTTP server. */
package dev.fanout.testsupport;
