package dev.ucxjava.bench.compare;

import static dev.ucxjava.bench.compare.Target.atLeast;
import static dev.ucxjava.bench.compare.Target.atMost;
import static dev.ucxjava.bench.compare.Target.faster;
import static dev.ucxjava.bench.run.Run.Pattern.ONE_WAY;
import static dev.ucxjava.bench.run.Run.Pattern.PING_PONG;

import dev.ucxjava.bench.compare.Contender.Java;
import dev.ucxjava.bench.compare.Contender.Perftest;
import dev.ucxjava.bench.compare.Contender.StartUp;
import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.bench.side.Workload.Api;
import dev.ucxjava.bench.side.Workload.Buffers;
import dev.ucxjava.bench.side.Workload.Stack;
import dev.ucxjava.cli.Sizes;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Every comparison, with the library's targets. */
final class Rows {
  private static final Map<String, String> ANY_TRANSPORT = Map.of();
  private static final Map<String, String> ONLY_TCP = Map.of("TLS", "tcp");

  /** Bytes, averaged over a send and a receive. */
  private static final int SMALL_OBJECT = 64;

  private static final Java POLLER = new Java("Poller", Workload.of(Stack.POLLER));
  private static final Java FUTURES = new Java("futures", Workload.of(Stack.FUTURES));
  private static final Java POLLER_ON_SOCKET = POLLER.overSocket();
  private static final Java FUTURES_ON_SOCKET = FUTURES.overSocket();
  private static final Java REQUEST = new Java("request", Workload.of(Stack.FUTURES, Api.REQUEST));
  private static final Java BARE = new Java("bare FFM", Workload.of(Stack.BARE_FFM));
  private static final Java JUCX = new Java("JUCX", Workload.of(Stack.JUCX));
  private static final Java JUCX_TUNED =
      new Java("JUCX, our settings", JUCX.workload().withFailureDetection());
  private static final Java UNIX = new Java("Unix socket", Workload.of(Stack.UNIX_SOCKET));
  private static final Java UNIX_SPINNING =
      new Java("Unix socket, spinning", UNIX.workload().withSpin(true));
  private static final Java TCP = new Java("TCP socket", Workload.of(Stack.TCP_SOCKET));
  private static final Java TCP_SPINNING =
      new Java("TCP socket, spinning", TCP.workload().withSpin(true));
  private static final Perftest C = new Perftest("C", "tag_lat", false);
  private static final Perftest C_TUNED = new Perftest("C, our settings", "tag_lat", true);

  static final List<Row> ALL =
      List.of(
          latency(),
          request(),
          rate(),
          large(),
          tcpLatency(),
          tcpLarge(),
          service(),
          garbage(),
          idle(),
          threads(),
          requestThreads(),
          crowd(),
          startUp(),
          sweep());

  private Rows() {}

  private static Row latency() {
    return new Row(
        "latency",
        "Latency of a tag message",
        Metric.LATENCY,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(POLLER, FUTURES, BARE, C, C_TUNED, JUCX, UNIX_SPINNING),
        List.of(
            atMost(POLLER, 1.1, BARE), atMost(FUTURES, 2, C, C_TUNED), faster(FUTURES, 3, JUCX)));
  }

  private static Row request() {
    var poller = new Java("Poller", Workload.of(Stack.POLLER, Api.AM));
    var c = new Perftest(C.name(), "ucp_am_lat", false);
    var tuned = new Perftest(C_TUNED.name(), "ucp_am_lat", true);
    var jucx = new Java("JUCX", Workload.of(Stack.JUCX, Api.AM));
    return new Row(
        "request",
        "Latency of an active message",
        Metric.LATENCY,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(poller, REQUEST, c, tuned, jucx),
        List.of(atMost(REQUEST, 2, c, tuned), faster(REQUEST, 3, jucx)));
  }

  private static Row rate() {
    var c = new Perftest(C.name(), "tag_bw", false);
    var tuned = new Perftest(C_TUNED.name(), "tag_bw", true);
    return new Row(
        "rate",
        "Rate of tag messages",
        Metric.RATE,
        ONE_WAY,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(POLLER, FUTURES, BARE, c, tuned, JUCX),
        List.of(atLeast(POLLER, 1, c, tuned), atLeast(FUTURES, 4, JUCX)));
  }

  private static Row large() {
    return new Row(
        "large",
        "Latency of a large message",
        Metric.LATENCY,
        PING_PONG,
        sizes("1m"),
        ANY_TRANSPORT,
        List.of(POLLER, FUTURES, C, C_TUNED, JUCX, JUCX_TUNED),
        List.of(atMost(POLLER, 1, C, C_TUNED), atMost(FUTURES, 1, C, C_TUNED)));
  }

  private static Row tcpLatency() {
    return new Row(
        "tcp-latency",
        "Latency over TCP",
        Metric.LATENCY,
        PING_PONG,
        sizes("8"),
        ONLY_TCP,
        List.of(
            POLLER,
            FUTURES,
            POLLER_ON_SOCKET,
            FUTURES_ON_SOCKET,
            C,
            C_TUNED,
            JUCX,
            TCP,
            TCP_SPINNING),
        List.of(
            atMost(POLLER, 1.05, C, C_TUNED),
            atMost(FUTURES, 1.05, C, C_TUNED),
            atMost(POLLER_ON_SOCKET, 1.25, TCP_SPINNING),
            atMost(FUTURES_ON_SOCKET, 1.25, TCP_SPINNING)));
  }

  private static Row tcpLarge() {
    return new Row(
        "tcp-large",
        "Latency of a large message over TCP",
        Metric.LATENCY,
        PING_PONG,
        sizes("1m"),
        ONLY_TCP,
        List.of(
            POLLER,
            FUTURES,
            POLLER_ON_SOCKET,
            FUTURES_ON_SOCKET,
            C,
            C_TUNED,
            JUCX_TUNED,
            TCP_SPINNING),
        List.of(
            faster(POLLER, 2.5, C),
            faster(FUTURES, 2.5, C),
            atMost(POLLER_ON_SOCKET, 1.15, TCP_SPINNING),
            atMost(FUTURES_ON_SOCKET, 1.15, TCP_SPINNING)));
  }

  private static Row service() {
    var reused = new Java("preallocated", FUTURES.workload());
    var pooled = new Java("pooled receives", FUTURES.workload().withBuffers(Buffers.POOLED));
    var heap = new Java("heap sends", FUTURES.workload().withBuffers(Buffers.HEAP));
    var both = new Java("pooled and heap", FUTURES.workload().withBuffers(Buffers.SERVICE));
    return new Row(
        "service",
        "Latency without preallocated buffers",
        Metric.LATENCY,
        PING_PONG,
        sizes("8", "8k"),
        ANY_TRANSPORT,
        List.of(reused, pooled, heap, both),
        Stream.of(pooled, heap, both).map(loop -> atMost(loop, 1.25, reused)).toList());
  }

  private static Row garbage() {
    return new Row(
        "garbage",
        "The client's garbage per send or receive",
        Metric.GARBAGE,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(POLLER, FUTURES, REQUEST, JUCX),
        List.of(atMost(POLLER, 0), atMost(FUTURES, SMALL_OBJECT)));
  }

  private static Row idle() {
    var sleeping = new Java("Poller, sleeping", POLLER.workload().withSpin(false));
    return new Row(
        "idle",
        "Latency after 10 ms of idleness",
        Metric.LATENCY,
        Pattern.afterIdle(10_000_000),
        sizes("8"),
        ANY_TRANSPORT,
        List.of(sleeping, FUTURES, REQUEST, UNIX),
        Stream.of(sleeping, FUTURES, REQUEST).map(ours -> atMost(ours, 1, UNIX)).toList());
  }

  private static Row threads() {
    return fromThreads("threads", "Rate of send(..).join() on one worker", FUTURES.workload());
  }

  private static Row requestThreads() {
    return fromThreads(
        "request-threads", "Rate of request(..).join() on one worker", REQUEST.workload());
  }

  private static Row fromThreads(String name, String title, Workload workload) {
    Workload joined = workload.withWindow(1);
    var one = new Java("1 thread", joined);
    var eight = new Java("8 threads", joined, Pattern.fromThreads(8, false));
    var virtual = new Java("1,000 virtual threads", joined, Pattern.fromThreads(1000, true));
    return new Row(
        name,
        title,
        Metric.RATE,
        ONE_WAY,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(one, eight, virtual),
        List.of(atLeast(eight, 0.5, one), atLeast(virtual, 0.5, one)));
  }

  private static Row crowd() {
    var alone = new Java("alone", FUTURES.workload());
    var endpoints = new Java("1,000 idle endpoints", FUTURES.workload().withIdle(1000, 0));
    var receives = new Java("10,000 posted receives", FUTURES.workload().withIdle(0, 10_000));
    return new Row(
        "crowd",
        "Latency beside idle work",
        Metric.LATENCY,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(alone, endpoints, receives),
        List.of(atMost(endpoints, 1.5, alone), atMost(receives, 1.5, alone)));
  }

  private static Row startUp() {
    var jvm = new StartUp("new JVM");
    return new Row(
        "start-up",
        "From starting a JVM to the answer to its first message",
        Metric.START_UP,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(jvm),
        List.of(atMost(jvm, 0.6)));
  }

  private static Row sweep() {
    return new Row(
        "sweep",
        "Latency against size",
        Metric.LATENCY,
        PING_PONG,
        sizes("64", "256", "1k", "4k", "16k", "64k", "256k", "1m", "4m", "16m", "128m", "1g"),
        ANY_TRANSPORT,
        List.of(FUTURES, C, C_TUNED, JUCX, JUCX_TUNED, UNIX_SPINNING),
        List.of(atMost(FUTURES, 1, JUCX, JUCX_TUNED, UNIX_SPINNING)));
  }

  private static List<Long> sizes(String... sizes) {
    return Stream.of(sizes).map(Sizes::parse).toList();
  }
}
