package dev.ucxjava.internal.worker.progress;

import java.util.concurrent.CompletableFuture;

/**
 * Keeps a loop such as {@code send(...).thenRun(this::again)} from overflowing the stack. A stage
 * of a complete future runs inside the call that attaches it, so such a loop nests for as long as
 * its operations end at once. The count is a hint, and its races do no harm.
 */
final class Nesting {
  private static final int STAGES_PER_LOOK = 64;

  /** Only those of futures count, as a caller may be deep in its stack without any nesting. */
  private static final int MOST_FRAMES = 128;

  private static final String FUTURES = CompletableFuture.class.getName();
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.DROP_METHOD_INFO);

  private int inlineStages;

  void stageRunsInline() {
    inlineStages++;
  }

  /** Spares the next looks, each of which takes microseconds. */
  void stackHasUnwound() {
    inlineStages = 0;
  }

  /** If not, the next future must complete later, which lets the caller's stack unwind. */
  boolean hasRoom() {
    return inlineStages < STAGES_PER_LOOK || isShallow();
  }

  private boolean isShallow() {
    boolean shallow =
        STACK.walk(
            frames ->
                frames
                    .filter(frame -> frame.getClassName().startsWith(FUTURES))
                    .skip(MOST_FRAMES)
                    .findAny()
                    .isEmpty());
    if (shallow) {
      stackHasUnwound();
    }
    return shallow;
  }
}
