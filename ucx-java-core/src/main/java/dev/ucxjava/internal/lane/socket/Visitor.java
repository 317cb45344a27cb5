package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.lane.socket.RecordSocket.RecordType;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.InetSocketAddress;
import java.nio.BufferUnderflowException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A client of a {@link SocketPort}, from the accept of its socket until it is answered. */
final class Visitor implements Port.Client, Epoll.Watcher {
  private final SocketPort port;
  private final RecordSocket records;
  private final InetSocketAddress address;
  private final Secret secret;
  private @Nullable Runnable onPassed;
  private @Nullable Greeting theirs;
  private @Nullable Greeting ours;
  private @Nullable Introduction introduction;

  /** When its port first saw it at a tick, or -1. */
  long since = -1;

  Visitor(SocketPort port, TcpSocket socket, InetSocketAddress address, Secret secret) {
    this.port = port;
    this.records = new RecordSocket(socket);
    this.address = address;
    this.secret = secret;
  }

  @Override
  public InetSocketAddress address() {
    return address;
  }

  @Override
  public void vet(Runnable passed) {
    onPassed = passed;
    if (port.watch(this)) {
      ready();
    }
  }

  @Override
  public long number() {
    return introduction().number();
  }

  @Override
  public void reject() {
    refuse(RecordType.REJECTED);
  }

  @Override
  public void ready() {
    try {
      if (theirs == null && !exchangeGreetings()) {
        return;
      }
      RecordSocket.Arrived record = records.read(false);
      if (record != null) {
        admit(record);
      }
    } catch (Refusal e) {
      turnAway(e);
    } catch (BufferUnderflowException e) {
      turnAway(Refusal.violation("its introduction is cut short"));
    }
  }

  /** Tells the client why, and hangs up. For any thread, once it has passed. */
  void refuse(RecordType reason) {
    if (introduction == null) {
      port.forget(this);
    }
    try {
      if (ours == null) {
        // Bytes that are left unread would turn the close into a reset, which loses the answer.
        var _ = records.readGreeting();
        var _ = records.greet(Greeting.fresh(secret));
      }
      records.write(reason);
    } catch (Refusal expected) {
      // It has gone, or would not understand.
    }
    records.socket.close();
  }

  boolean cameByAddress() {
    return port.byAddress;
  }

  RecordSocket records() {
    return records;
  }

  Introduction introduction() {
    return Objects.requireNonNull(introduction);
  }

  /** The server's proof, which is given only with the accept. */
  byte[] proof() {
    return secret.proof(
        Secret.Role.SERVER, Objects.requireNonNull(theirs), Objects.requireNonNull(ours));
  }

  private boolean exchangeGreetings() throws Refusal {
    Greeting greeting = records.readGreeting();
    if (greeting == null) {
      return false;
    }
    theirs = greeting;
    ours = Greeting.fresh(secret);
    // Even to a client of another version, so that it too can name the mismatch.
    var _ = records.greet(ours);
    greeting.checkVersion();
    return true;
  }

  private void admit(RecordSocket.Arrived record) throws Refusal {
    if (record.type() != RecordType.INTRODUCTION) {
      throw Refusal.violation("it did not introduce itself");
    }
    if (!secret.isProvedBy(
        record.contents(),
        Secret.Role.CLIENT,
        Objects.requireNonNull(theirs),
        Objects.requireNonNull(ours))) {
      port.logRefusal(this, "it does not have the secret");
      refuse(RecordType.WRONG_SECRET);
      return;
    }
    Introduction decoded = Introduction.decode(record.contents());
    port.forget(this);
    introduction = decoded;
    Objects.requireNonNull(onPassed).run();
  }

  private void turnAway(Refusal refusal) {
    // A client that only hangs up is how a health check looks.
    if (refusal.status == UcxStatus.UNSUPPORTED) {
      port.logRefusal(this, refusal.reason());
    }
    port.forget(this);
    records.socket.close();
  }
}
