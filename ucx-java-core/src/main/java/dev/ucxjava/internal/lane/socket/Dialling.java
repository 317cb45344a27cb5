package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.socket.RecordSocket.RecordType;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The client's way from its dial to the server's welcome. It tries each address in turn. */
final class Dialling implements Phase {
  /** How long before the next address is tried, or a listener that has not greeted gets a knock. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private enum State {
    CONNECTING,
    GREETED,
    INTRODUCED,
    /** The server's own dial will take this one's place. */
    CROSSED
  }

  private final SocketLane lane;
  private final ArrayDeque<InetSocketAddress> addresses;
  private final @Nullable InetSocketAddress from;
  private final Secret secret;
  private final Introduction own;
  private State state = State.CONNECTING;
  private Greeting ours;
  private @Nullable Greeting theirs;

  /** The refusal of the first address that was reached, which says more than any that was not. */
  private @Nullable Refusal firstAnswer;

  private @Nullable Knock knock;
  private long elapsed;
  private long dialledAt;

  Dialling(
      SocketLane lane,
      List<InetSocketAddress> addresses,
      @Nullable InetSocketAddress from,
      Secret secret,
      Introduction own) {
    this.lane = lane;
    this.addresses = new ArrayDeque<>(addresses);
    this.from = from;
    this.secret = secret;
    this.own = own;
    this.ours = Greeting.fresh(secret);
  }

  /** Dials the next address that can be dialled, or throws the failure of the last. */
  void dialNext() {
    while (true) {
      try {
        lane.use(new RecordSocket(TcpSocket.dial(addresses.remove(), from)), Epoll.WRITABLE);
        state = State.CONNECTING;
        dialledAt = elapsed;
        return;
      } catch (UcxException e) {
        if (addresses.isEmpty()) {
          throw e;
        }
      }
    }
  }

  @Override
  public void ready() throws Refusal {
    RecordSocket records = lane.records();
    if (state == State.CONNECTING && records.greet(ours)) {
      state = State.GREETED;
      lane.await(Epoll.READABLE);
    }
    if (state == State.GREETED) {
      introduce(records);
    }
    if (state == State.INTRODUCED) {
      RecordSocket.Arrived answer = readAnswer(records);
      if (answer != null) {
        answered(answer);
      }
    }
  }

  @Override
  public void tick(long nanos) throws Refusal {
    elapsed = nanos;
    if (nanos - dialledAt <= PATIENCE_NANOS) {
      return;
    }
    if (state == State.CONNECTING && !addresses.isEmpty()) {
      throw new Refusal(UcxStatus.TIMED_OUT, "it does not answer");
    }
    InetSocketAddress listener = lane.remoteAddress();
    if (state == State.GREETED && listener != null) {
      knock = knock == null ? new Knock(listener, from, ours) : knock;
      if (knock.findsAnotherService()) {
        throw noGreeting();
      }
    }
  }

  @Override
  public void close() {
    if (knock != null) {
      knock.close();
    }
  }

  @Override
  public @Nullable Refusal recover(Refusal refusal) {
    if (firstAnswer == null && state != State.CONNECTING) {
      firstAnswer = refusal;
    }
    try {
      if (!addresses.isEmpty()) {
        ours = Greeting.fresh(secret);
        dialNext();
        return null;
      }
    } catch (UcxException expected) {
      // The failure that led here says more than that of an address which could not be dialled.
    }
    return Objects.requireNonNullElse(firstAnswer, refusal);
  }

  private void introduce(RecordSocket records) throws Refusal {
    Greeting greeting;
    try {
      greeting = records.readGreeting();
    } catch (Refusal e) {
      throw e.status == UcxStatus.CONNECTION_RESET ? noGreeting() : e;
    }
    if (greeting == null) {
      return;
    }
    close();
    greeting.checkVersion();
    if (greeting.hasSecret() != secret.exists()) {
      throw new Refusal(
          UcxStatus.REJECTED,
          greeting.hasSecret()
              ? "it demands a secret, and this worker has none"
              : "this worker demands a secret, and it has none");
    }
    theirs = greeting;
    state = State.INTRODUCED;
    try {
      records.write(
          RecordType.INTRODUCTION,
          own.encodeAfter(secret.proof(Secret.Role.CLIENT, ours, greeting)));
    } catch (Refusal expected) {
      // It may have answered and hung up, and the read tells which.
    }
  }

  private static RecordSocket.@Nullable Arrived readAnswer(RecordSocket records) throws Refusal {
    try {
      return records.read(false);
    } catch (Refusal e) {
      throw e.status == UcxStatus.CONNECTION_RESET ? rejected() : e;
    }
  }

  private void answered(RecordSocket.Arrived answer) throws Refusal {
    switch (answer.type()) {
      case WELCOME -> {
        if (!secret.isProvedBy(
            answer.contents(), Secret.Role.SERVER, ours, Objects.requireNonNull(theirs))) {
          throw new Refusal(UcxStatus.REJECTED, "it could not prove that it has the secret");
        }
        // This is the worker, so what fails now would fail at its other addresses too.
        addresses.clear();
        firstAnswer = null;
        lane.introduced(Introduction.decode(answer.contents()));
      }
      case CROSSED -> {
        if (lane.remoteAddress() != null) {
          throw Refusal.violation("it is a listener, and answered with CROSSED");
        }
        state = State.CROSSED;
        lane.hangUp();
      }
      case REJECTED -> throw rejected();
      case WRONG_SECRET ->
          throw new Refusal(
              UcxStatus.REJECTED, "it has another secret, or is not the worker with that address");
      default -> throw Refusal.violation("it answered an introduction with " + answer.type());
    }
  }

  private static Refusal noGreeting() {
    return new Refusal(
        UcxStatus.REJECTED,
        "it hung up without a greeting: it uses the other wire or protocol version 1, is another"
            + " service, or is closing");
  }

  private static Refusal rejected() {
    return new Refusal(
        UcxStatus.REJECTED,
        "the listener rejected it: it filters this address out, is full or is closing");
  }
}
