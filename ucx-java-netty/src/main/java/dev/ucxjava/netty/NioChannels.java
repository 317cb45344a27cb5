package dev.ucxjava.netty;

import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;

/**
 * The NIO channels of an event loop. The loop sleeps in its poller and cannot wait for a selector
 * too, so a thread does that, and only that: the two take turns, and all I/O is the loop's.
 */
final class NioChannels {
  private static final InternalLogger log = InternalLoggerFactory.getInstance(UcxIoHandler.class);

  private final Executor loop;
  private final Selector selector;
  private final Semaphore watchersTurn = new Semaphore(0);
  private final Set<Registration> registrations = new HashSet<>();
  private boolean serving;

  private NioChannels(Executor loop, Selector selector) {
    this.loop = loop;
    this.selector = selector;
  }

  /** For the loop's thread, as are all other methods but {@link #watch}. */
  static NioChannels start(Executor loop) throws IOException {
    NioChannels channels = new NioChannels(loop, Selector.open());
    Thread.ofPlatform()
        .daemon()
        .name(Thread.currentThread().getName() + "-nio")
        .start(channels::watch);
    return channels;
  }

  IoRegistration register(NioIoHandle handle) throws IOException {
    if (handle.selectableChannel() instanceof ServerSocketChannel) {
      log.warn(
          "A NIO server on a UCX event loop speaks plain TCP. For UCX, use UcxServerSocketChannel,"
              + " or UcxLoopResources with Reactor Netty");
    }
    SelectionKey old = handle.selectableChannel().keyFor(selector);
    if (old != null && !old.isValid()) {
      // Only a selection frees the channel of its old key, and the watcher must first leave its
      // own.
      selector.wakeup();
      selector.selectNow(_ -> {});
    }
    Registration registration =
        new Registration(handle, handle.selectableChannel().register(selector, 0));
    registration.key.attach(registration);
    registrations.add(registration);
    handle.registered();
    return registration;
  }

  void closeChannels() {
    List.copyOf(registrations).forEach(Registration::close);
  }

  void close() {
    try {
      selector.close();
    } catch (IOException e) {
      log.warn("A selector could not be closed", e);
    }
    watchersTurn.release();
  }

  private void watch() {
    try {
      while (selector.isOpen()) {
        selector.select(_ -> {});
        loop.execute(this::serve);
        watchersTurn.acquireUninterruptibly();
      }
    } catch (ClosedSelectorException | RejectedExecutionException e) {
      if (selector.isOpen()) {
        log.debug("The event loop takes no more tasks, so its NIO channels are not watched", e);
      }
    } catch (IOException e) {
      log.warn("Closing the NIO channels of an event loop whose selector has failed", e);
      loop.execute(this::closeChannels);
    }
  }

  private void serve() {
    serving = true;
    try {
      // Listed first, as a handler may register a channel, and selections do not nest.
      List<SelectionKey> ready = new ArrayList<>();
      selector.selectNow(ready::add);
      ready.forEach(key -> ((Registration) key.attachment()).serve());
    } catch (IOException e) {
      log.warn("Closing the NIO channels of an event loop whose selector has failed", e);
      closeChannels();
    } finally {
      serving = false;
      watchersTurn.release();
    }
  }

  /** A selection that is under way sees neither a new interest nor a cancelled key. */
  private void changed() {
    if (!serving) {
      selector.wakeup();
    }
  }

  private record Event(NioIoOps ops) implements NioIoEvent {}

  private final class Registration implements IoRegistration {
    final SelectionKey key;
    private final NioIoHandle handle;

    Registration(NioIoHandle handle, SelectionKey key) {
      this.handle = handle;
      this.key = key;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T> T attachment() {
      return (T) key;
    }

    @Override
    public long submit(IoOps ops) {
      if (!key.isValid()) {
        return -1;
      }
      int interest = ((NioIoOps) ops).value();
      if (key.interestOps() != interest) {
        key.interestOps(interest);
        changed();
      }
      return interest;
    }

    @Override
    public boolean isValid() {
      return key.isValid();
    }

    @Override
    public boolean cancel() {
      if (!registrations.remove(this)) {
        return false;
      }
      key.cancel();
      changed();
      handle.unregistered();
      return true;
    }

    void serve() {
      try {
        if (key.isValid()) {
          handle.handle(this, new Event(NioIoOps.valueOf(key.readyOps())));
        }
      } catch (CancelledKeyException _) {
        close();
      } catch (RuntimeException | Error e) {
        log.warn("Closing a channel that could not be served", e);
        close();
      }
    }

    void close() {
      cancel();
      try {
        handle.close();
      } catch (Exception e) {
        log.debug("A NIO channel could not be closed", e);
      }
    }
  }
}
