/** Tests of applications on real, embedded servers. */
package dev.fanout.testkit;
