/**
 * GPU memory as {@link java.lang.foreign.MemorySegment}s, which the library sends and receives like
 * any other. Start at {@link dev.ucxjava.cuda.Cuda}.
 *
 * <p>Every method may be called from any thread, virtual ones included, and leaves that thread's
 * CUDA context as it found it.
 */
@NullMarked
package dev.ucxjava.cuda;

import org.jspecify.annotations.NullMarked;
