/** Jobs, their definitions, their files and their owners. */
package dev.fanout.store.job;
