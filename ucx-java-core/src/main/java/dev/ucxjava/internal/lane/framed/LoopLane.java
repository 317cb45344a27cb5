package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The lane of a worker that has dialled its own address, and so reads what it writes. */
public final class LoopLane extends FramedLane {
  private static final int CHUNK_SIZE = 64 << 10;

  private final Executor nextStep;
  private final Backlog written = new Backlog();

  /** {@code nextStep} runs an action in the network's next step. */
  public LoopLane(Framing framing, Executor nextStep) {
    super(framing);
    this.nextStep = nextStep;
    open(new Loop());
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return null;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  protected void closed() {
    nextStep.execute(written::free);
  }

  private void turn() {
    if (!isAlive()) {
      return;
    }
    if (isBehind()) {
      nextStep.execute(this::turn);
      return;
    }
    long size = written.size();
    received(written.address(), size);
    written.skip(size);
    written(size);
  }

  private final class Loop implements Pipe {
    @Override
    public int chunkSize() {
      return CHUNK_SIZE;
    }

    @Override
    public long largestCopy() {
      return CHUNK_SIZE;
    }

    @Override
    public long write(long address, long size, @Nullable MemoryOwner memory, boolean more) {
      written.append(address, Math.min(size, CHUNK_SIZE));
      nextStep.execute(LoopLane.this::turn);
      return UNDER_WAY;
    }

    @Override
    public List<Transport> transports() {
      return List.of(new Transport("self", "memory"));
    }

    @Override
    public void close() {}
  }
}
