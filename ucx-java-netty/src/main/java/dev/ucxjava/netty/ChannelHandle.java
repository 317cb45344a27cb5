package dev.ucxjava.netty;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One registration of a channel with an event loop, by which it asks that loop for a turn. */
final class ChannelHandle implements IoHandle {
  private final Channel channel;
  private final IoEventLoop loop;
  private final Runnable turn;
  private final AtomicBoolean askedFromAfar = new AtomicBoolean();
  private @Nullable UcxIoHandler handler;
  private @Nullable IoRegistration registration;
  private boolean due;

  private ChannelHandle(Channel channel, Runnable turn) {
    this.channel = channel;
    this.loop = (IoEventLoop) channel.eventLoop();
    this.turn = turn;
  }

  static boolean suits(EventLoop loop) {
    return loop instanceof IoEventLoop io && io.isCompatible(ChannelHandle.class);
  }

  /** Registers with the channel's loop, which must be the calling thread. */
  static ChannelHandle register(Channel channel, Runnable turn) {
    ChannelHandle handle = new ChannelHandle(channel, turn);
    handle.registration = handle.loop.register(handle).syncUninterruptibly().getNow();
    return handle;
  }

  /** The links of the loop. */
  Links links() {
    return Objects.requireNonNull(handler, "the channel is not registered").links;
  }

  boolean listens() {
    return channel instanceof ServerChannel;
  }

  /** Has the channel's turn run soon, once however often it is asked. For any thread. */
  void askForTurn() {
    if (loop.inEventLoop()) {
      if (!due && handler != null) {
        due = true;
        handler.serveSoon(this);
      }
    } else if (askedFromAfar.compareAndSet(false, true)) {
      try {
        loop.execute(
            () -> {
              askedFromAfar.set(false);
              askForTurn();
            });
      } catch (RejectedExecutionException _) {
        // The loop has shut down, and closed the channel.
      }
    }
  }

  void serve() {
    due = false;
    if (handler != null) {
      turn.run();
    }
  }

  void cancel() {
    Objects.requireNonNull(registration).cancel();
  }

  IoRegistration registeredWith(UcxIoHandler owner) {
    handler = owner;
    return new Registration(owner);
  }

  @Override
  public void handle(IoRegistration unused, IoEvent event) {
    throw new UnsupportedOperationException("UCX channels take no IoEvent");
  }

  @Override
  public void close() {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }

  private final class Registration implements IoRegistration {
    private final UcxIoHandler owner;

    Registration(UcxIoHandler owner) {
      this.owner = owner;
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public <T> @Nullable T attachment() {
      return null;
    }

    @Override
    public long submit(IoOps ops) {
      throw new UnsupportedOperationException("UCX channels take no IoOps");
    }

    @Override
    public boolean isValid() {
      return handler != null;
    }

    @Override
    public boolean cancel() {
      boolean valid = isValid();
      handler = null;
      owner.forget(ChannelHandle.this);
      return valid;
    }
  }
}
