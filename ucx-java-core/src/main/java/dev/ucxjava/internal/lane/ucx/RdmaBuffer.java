package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.ucx.BufferType;

/**
 * What UCX is given for one operation, in place of the memory's own address, count and type.
 *
 * @param release to be run once, when UCX has let go; it may run under a worker's lock
 */
record RdmaBuffer(long address, long count, BufferType type, Runnable release) {}
