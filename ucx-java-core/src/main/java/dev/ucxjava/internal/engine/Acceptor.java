package dev.ucxjava.internal.engine;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpListener;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A listening socket, and the clients that have knocked and wait for an answer. */
public final class Acceptor {
  /** Decides, then or later, on a client by its address. It must not run user code itself. */
  public interface Gate {
    void knocked(InetSocketAddress client, Answer answer);
  }

  /** Takes a gate's decision. */
  public interface Answer {
    void give(boolean admitted);
  }

  private final Engine engine;
  private final int number;
  private final UcpListener listener;
  private final InetSocketAddress localAddress;
  private final @Nullable Gate gate;
  private final Object attachment;
  private final List<UcpConnectionRequest> unseen = new ArrayList<>();
  private final List<UcpConnectionRequest> unanswered = new ArrayList<>();
  private final Knock.Door door;
  private Consumer<Knock> taker = this::acceptHere;
  private boolean closed;

  Acceptor(
      Engine engine,
      int number,
      InetSocketAddress address,
      @Nullable Gate gate,
      Object attachment) {
    this.engine = engine;
    this.number = number;
    this.gate = gate;
    this.attachment = attachment;
    this.listener = UcpListener.bind(engine.worker, address, number);
    this.localAddress = listener.localAddress();
    this.door = new Knock.Door(listener, engine.managed);
  }

  public InetSocketAddress localAddress() {
    return localAddress;
  }

  /** Nothing that the client sent has been read until now. */
  private void answer(UcpConnectionRequest request, boolean admitted) {
    if (!unanswered.remove(request)) {
      return;
    }
    InetSocketAddress client = request.clientAddress();
    if (!admitted
        || client == null
        || (request.clientId() == WireFormat.CLIENT_ID) != engine.managed) {
      listener.reject(request);
      engine.dropLateEvents();
    } else {
      taker.accept(door.add(request, client));
    }
  }

  private void acceptHere(Knock knock) {
    try {
      knock.accept(engine, attachment);
    } catch (ConnectFailedException e) {
      Log.info("A client was lost: " + e.getMessage());
    }
  }

  /**
   * Hands each admitted client to the taker in place of accepting it. It must not run user code.
   */
  public void passOnTo(Consumer<Knock> taker) {
    this.taker = taker;
  }

  /** Stops listening. Connections that were accepted stay. */
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    unseen.forEach(listener::reject);
    unanswered.forEach(listener::reject);
    unseen.clear();
    unanswered.clear();
    door.rejectAll();
    if (!listener.close()) {
      engine.acceptors.remove(number);
    }
    engine.dropLateEvents();
  }

  /** Records a client. Called from inside UCX. */
  void knocked(UcpConnectionRequest request) {
    unseen.add(request);
  }

  void screen() {
    while (!unseen.isEmpty()) {
      UcpConnectionRequest request = unseen.removeFirst();
      unanswered.add(request);
      InetSocketAddress client = request.clientAddress();
      if (closed || client == null || !engine.limits.speaks(client)) {
        answer(request, false);
      } else if (gate == null) {
        answer(request, true);
      } else {
        gate.knocked(client, admitted -> answer(request, admitted));
      }
    }
  }
}
