package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Loan;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Scattered;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.StagedCopy;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** The user's memory for one operation, in one of the shapes that the library tells apart. */
final class Space implements AutoCloseable {
  /** An operation takes the shapes up to some last one. */
  enum Shape {
    HEAP,
    POOL,
    LOAN,
    DEVICE,
    SCATTERED,
    /** The receive takes a block of the pool. */
    NONE
  }

  private static final List<Shape> SHAPES = List.of(Shape.values());

  final Shape shape;
  final long size;

  private final World world;
  private final List<MemorySegment> pieces = new ArrayList<>();
  private final List<Lender.Lent> lent = new ArrayList<>();
  private final List<Runnable> onClose = new ArrayList<>();
  private MemoryOwner device;

  Space(World world, Shape shape, long size) {
    this.world = world;
    this.shape = size == 0 ? Shape.HEAP : shape;
    this.size = size;
    switch (this.shape) {
      case HEAP -> pieces.add(MemorySegment.ofArray(new byte[(int) size]));
      case POOL -> {
        Block block = world.payloads.pool().take(size);
        pieces.add(block.segment(size));
        onClose.add(block::release);
      }
      case LOAN -> borrow(size);
      case DEVICE -> allocateOnDevice();
      case SCATTERED -> {
        for (long left = size; left > 0; left -= pieces.getLast().byteSize()) {
          borrow(pieces.size() < 3 ? world.dice.upTo(left) : left);
        }
      }
      case NONE -> {}
    }
  }

  @SuppressWarnings("EnumOrdinal")
  static Space any(World world, Shape last, long size) {
    return new Space(world, SHAPES.get(world.dice.below(last.ordinal() + 1)), size);
  }

  static Space holding(World world, Shape last, Payload payload) {
    Space space = any(world, last, payload.size());
    long offset = 0;
    for (MemorySegment piece : space.pieces) {
      piece.copyFrom(payload.slice(offset, piece.byteSize()).bytes());
      offset += piece.byteSize();
    }
    return space;
  }

  MemorySegment segment() {
    return pieces.getFirst();
  }

  MemoryOwner forSending() {
    return switch (shape) {
      case DEVICE -> device.tryRetain() ? device : null;
      case SCATTERED -> Scattered.forSending(world.payloads, pieces);
      default -> world.payloads.forSending(segment(), 0, size);
    };
  }

  MemoryOwner forReceiving() {
    return switch (shape) {
      case DEVICE -> forSending();
      case SCATTERED -> Scattered.forReceiving(world.payloads, pieces);
      default -> world.payloads.forReceiving(segment(), 0, size);
    };
  }

  ReceiveOperation aim(ReceiveOperation receive) {
    return shape == Shape.NONE ? receive : receive.into(segment(), 0, size, forReceiving());
  }

  /** As {@link #aim}, but one that has no memory may only claim its message. */
  ReceiveOperation aimOrClaim(ReceiveOperation receive) {
    return shape == Shape.NONE && world.dice.oneIn(2) ? receive.claiming() : aim(receive);
  }

  /** Whether a receive that was {@linkplain #aim aimed} here has done right by that message. */
  boolean got(ReceiveOperation receive, Payload payload) {
    boolean fits = shape == Shape.NONE || payload.size() <= size;
    if (receive.size() != payload.size() || fits != (receive.failure() == null)) {
      return false;
    }
    if (fits && shape == Shape.NONE) {
      return payload.isIn(((Block) receive.memory()).segment(payload.size()));
    }
    if (fits && receive.isStaged()) {
      return new StagedCopy(world.payloads).takeFrom(receive).run() == null && startsWith(payload);
    }
    return !fits || startsWith(payload);
  }

  boolean startsWith(Payload payload) {
    long offset = 0;
    for (MemorySegment piece : pieces) {
      long length = Math.min(piece.byteSize(), payload.size() - offset);
      if (!payload.slice(offset, length).isIn(piece.asSlice(0, length))) {
        return false;
      }
      offset += length;
    }
    return offset == payload.size();
  }

  boolean isBack() {
    return lent.stream().anyMatch(each -> each.isBack);
  }

  /** The user lets go. An operation that still needs the memory has to keep it. */
  @Override
  public void close() {
    if (isBack()) {
      throw new AssertionError("a loan came back while its lender still held it");
    }
    onClose.forEach(Runnable::run);
  }

  @Override
  public String toString() {
    return shape == Shape.NONE ? "the pool" : size + "B of " + shape;
  }

  private Lender.Lent addPiece(long length) {
    lent.add(world.lender.lend(length));
    pieces.add(lent.getLast().segment);
    return lent.getLast();
  }

  private void borrow(long length) {
    Lender.Lent piece = addPiece(length);
    onClose.add(Loan.of(piece.segment, piece::comeBack)::end);
  }

  private void allocateOnDevice() {
    Lender.Lent piece = addPiece(size);
    device =
        new MemoryOwner(MemoryKind.CUDA) {
          @Override
          protected void free() {
            piece.comeBack();
          }
        };
    onClose.add(device::release);
  }
}
