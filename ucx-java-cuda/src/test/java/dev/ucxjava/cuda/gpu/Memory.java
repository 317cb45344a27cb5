package dev.ucxjava.cuda.gpu;

import dev.ucxjava.Context;
import dev.ucxjava.cuda.Cuda;
import java.lang.foreign.Arena;

/** The kinds of memory that a transfer can start or end in. */
enum Memory {
  HOST,
  DEVICE,
  PINNED,
  MANAGED;

  Arena newArena(Context context) {
    return switch (this) {
      case HOST -> context.newArena();
      case DEVICE -> Cuda.device(0).newArena();
      case PINNED -> Cuda.device(0).newPinnedArena();
      case MANAGED -> Cuda.device(0).newManagedArena();
    };
  }
}
