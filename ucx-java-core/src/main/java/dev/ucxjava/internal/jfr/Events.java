package dev.ucxjava.internal.jfr;

import dev.ucxjava.Traffic;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/**
 * The events. Their names and fields are listed in docs/observability.md, and users rely on them.
 */
final class Events {
  private Events() {}

  @Name("dev.ucxjava.Connect")
  @Label("UCX Connect")
  @Description("A connection has opened")
  @Category("UCX")
  @StackTrace(false)
  static final class Connect extends Event {
    @Label("Peer")
    String peer = "";

    @Label("Transports")
    String transports = "";

    @Label("Set-up Time")
    @Timespan
    long setUpTime;

    static void record(String peer, List<Transport> transports, long setUpTime) {
      Connect event = new Connect();
      event.peer = peer;
      event.transports = String.join(", ", transports.stream().map(Transport::toString).toList());
      event.setUpTime = setUpTime;
      event.commit();
    }
  }

  @Name("dev.ucxjava.Close")
  @Label("UCX Close")
  @Description("A connection has ended in order, or this side has aborted it")
  @Category("UCX")
  @StackTrace(false)
  static final class Close extends Event {
    @Label("Peer")
    String peer = "";

    @Label("Lifetime")
    @Timespan
    long lifetime;

    @Label("Aborted")
    boolean aborted;

    @Label("Messages Sent")
    long messagesSent;

    @Label("Bytes Sent")
    @DataAmount
    long bytesSent;

    @Label("Messages Received")
    long messagesReceived;

    @Label("Bytes Received")
    @DataAmount
    long bytesReceived;

    static void record(String peer, long lifetime, boolean aborted, Traffic traffic) {
      Close event = new Close();
      event.peer = peer;
      event.lifetime = lifetime;
      event.aborted = aborted;
      event.messagesSent = traffic.messagesSent();
      event.bytesSent = traffic.bytesSent();
      event.messagesReceived = traffic.messagesReceived();
      event.bytesReceived = traffic.bytesReceived();
      event.commit();
    }
  }

  @Name("dev.ucxjava.Failure")
  @Label("UCX Failure")
  @Description("A connection has failed, or could not be opened")
  @Category("UCX")
  @StackTrace(false)
  static final class Failure extends Event {
    @Label("Peer")
    String peer = "";

    @Label("Lifetime")
    @Timespan
    long lifetime;

    @Label("Exception")
    String exception = "";

    @Label("Status")
    String status = "";

    @Label("Message")
    @Nullable String message;

    static void record(String peer, long lifetime, UcxException failure) {
      Failure event = new Failure();
      event.peer = peer;
      event.lifetime = lifetime;
      event.exception = failure.getClass().getSimpleName();
      event.status = failure.status().name();
      event.message = failure.getMessage();
      event.commit();
    }
  }

  @Name("dev.ucxjava.Stall")
  @Label("UCX Stall")
  @Description(
      "An operation has outlasted the stall warning, or a callback blocks a progress thread")
  @Category("UCX")
  @StackTrace(false)
  static final class Stall extends Event {
    @Label("What Waits")
    String what = "";

    @Label("Waited")
    @Timespan
    long waited;

    static void record(String what, long waited) {
      Stall event = new Stall();
      event.what = what;
      event.waited = waited;
      event.commit();
    }
  }

  @Name("dev.ucxjava.LargeCopy")
  @Label("UCX Large Copy")
  @Description("A message of 1 MiB or more was copied, as its memory is not the context's")
  @Category("UCX")
  static final class LargeCopy extends Event {
    @Label("Size")
    @DataAmount
    long size;

    static void record(long size) {
      LargeCopy event = new LargeCopy();
      event.size = size;
      event.commit();
    }
  }
}
