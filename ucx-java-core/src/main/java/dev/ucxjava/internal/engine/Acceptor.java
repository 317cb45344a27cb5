package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpListener;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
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
  }

  public InetSocketAddress localAddress() {
    return localAddress;
  }

  /** Nothing that the client sent has been read until now. */
  private void answer(UcpConnectionRequest request, boolean admitted) {
    if (!unanswered.remove(request)) {
      return;
    }
    if (!admitted || (request.clientId() == WireFormat.CLIENT_ID) != engine.managed) {
      listener.reject(request);
      return;
    }
    InetSocketAddress client = request.clientAddress();
    Connection connection;
    try {
      connection = engine.connections.accept(request, client);
    } catch (UcxException e) {
      Log.info(
          "Could not accept "
              + client
              + ", which left or is set up differently: "
              + e.getMessage());
      return;
    }
    if (connection == null) {
      listener.reject(request);
      return;
    }
    connection.attach(attachment);
    if (engine.managed) {
      engine.protocol.sayHello(connection);
    } else {
      engine.connections.open(connection);
    }
    engine.requestStep();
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
    listener.destroy();
    engine.acceptors.remove(number);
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
      if (client == null || !engine.limits.speaks(client)) {
        answer(request, false);
      } else if (gate == null) {
        answer(request, true);
      } else {
        gate.knocked(client, admitted -> answer(request, admitted));
      }
    }
  }
}
