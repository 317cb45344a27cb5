package dev.ucxjava.bench.compare;

import static dev.ucxjava.bench.compare.Ratio.speedUp;
import static dev.ucxjava.bench.run.Run.Pattern.ONE_WAY;
import static dev.ucxjava.bench.run.Run.Pattern.PING_PONG;

import dev.ucxjava.bench.compare.Contender.Idle;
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

/** Every comparison, with the ratios that it prints. */
final class Rows {
  private static final Map<String, String> ANY_TRANSPORT = Map.of();
  private static final Map<String, String> ONLY_TCP = Map.of("TLS", "tcp");

  private static final List<Long> SWEEP =
      sizes("64", "256", "1k", "4k", "16k", "64k", "256k", "1m", "4m", "16m", "128m", "1g");

  private static final Java POLLER = new Java("Poller", Workload.of(Stack.POLLER));
  private static final Java FUTURES = new Java("futures", Workload.of(Stack.FUTURES));
  private static final Java POLLER_ON_SOCKET = POLLER.overSocket();
  private static final Java FUTURES_ON_SOCKET = FUTURES.overSocket();
  private static final Java ARENA = futures("futures, arena", Buffers.ARENA);
  private static final Java BORROWED = futures("futures, borrowed", Buffers.BORROWED);
  private static final Java HAND_OVER = futures("handOver", Buffers.HANDOVER);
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

  /** {@code ucx_perftest} cannot touch the bytes, and bare FFM makes the same calls. */
  private static final Java FOR_C = new Java("bare FFM, for C", BARE.workload());

  static final List<Row> ALL =
      List.of(
          latency(),
          request(),
          rate(),
          rateOneByOne(),
          large(),
          touched(),
          handOver(),
          tcpLatency(),
          tcpLarge(),
          service(),
          fresh(),
          garbage(),
          idle(),
          idleProcessor(),
          threads(),
          requestThreads(),
          crowd(),
          startUp(),
          sweep(),
          sweepTouched());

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
            Ratio.of(POLLER, BARE),
            Ratio.of(FUTURES, BARE),
            Ratio.of(FUTURES, C, C_TUNED),
            speedUp(FUTURES, JUCX)));
  }

  private static Row request() {
    var poller = new Java("Poller", Workload.of(Stack.POLLER, Api.AM));
    var c = new Perftest(C.name(), "ucp_am_lat", false);
    var tuned = new Perftest(C_TUNED.name(), "ucp_am_lat", true);
    var jucx = new Java("JUCX", Workload.of(Stack.JUCX, Api.AM));
    var bare = new Java("bare FFM, by tag", BARE.workload());
    return new Row(
        "request",
        "Latency of an active message",
        Metric.LATENCY,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(poller, REQUEST, bare, c, tuned, jucx),
        List.of(Ratio.of(REQUEST, bare), Ratio.of(REQUEST, c, tuned), speedUp(REQUEST, jucx)));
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
        List.of(Ratio.of(POLLER, c, tuned), Ratio.of(FUTURES, c, tuned), Ratio.of(FUTURES, JUCX)));
  }

  /** Without C, whose one window would hold its sender back too. */
  private static Row rateOneByOne() {
    Java poller = oneByOne(POLLER);
    Java futures = oneByOne(FUTURES);
    Java bare = oneByOne(BARE);
    Java jucx = oneByOne(JUCX);
    return new Row(
        "rate-one-by-one",
        "Rate of tag messages, taken one receive at a time",
        Metric.RATE,
        ONE_WAY,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(poller, futures, bare, jucx),
        List.of(Ratio.of(poller, bare), Ratio.of(futures, bare), Ratio.of(futures, jucx)));
  }

  private static Row large() {
    return new Row(
        "large",
        "Latency of a large message",
        Metric.LATENCY,
        PING_PONG,
        sizes("1m"),
        ANY_TRANSPORT,
        List.of(POLLER, FUTURES, ARENA, BORROWED, BARE, C, C_TUNED, JUCX, JUCX_TUNED),
        List.of(
            speedUp(POLLER, C, C_TUNED),
            speedUp(FUTURES, C, C_TUNED),
            speedUp(ARENA, C, C_TUNED),
            speedUp(POLLER, JUCX, JUCX_TUNED),
            speedUp(FUTURES, JUCX, JUCX_TUNED),
            speedUp(ARENA, JUCX, JUCX_TUNED),
            Ratio.of(BORROWED, C, C_TUNED),
            Ratio.of(BARE, C)));
  }

  private static Row touched() {
    return new Row(
        "touched",
        "Latency with every byte written and read",
        Metric.LATENCY,
        PING_PONG,
        sizes("1m", "16m"),
        ANY_TRANSPORT,
        touching(HAND_OVER, FUTURES, FOR_C, JUCX),
        List.of(speedUp(HAND_OVER, FOR_C), speedUp(FUTURES, FOR_C), speedUp(FUTURES, JUCX)));
  }

  private static Row handOver() {
    return new Row(
        "hand-over",
        "Latency of handOver, with no byte touched",
        Metric.LATENCY,
        PING_PONG,
        sizes("1m", "16m", "128m"),
        ANY_TRANSPORT,
        List.of(HAND_OVER),
        List.of(Ratio.growth(HAND_OVER)));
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
            Ratio.of(POLLER, C, C_TUNED),
            Ratio.of(FUTURES, C, C_TUNED),
            Ratio.of(POLLER_ON_SOCKET, TCP_SPINNING),
            Ratio.of(FUTURES_ON_SOCKET, TCP_SPINNING)));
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
            speedUp(POLLER, C),
            speedUp(FUTURES, C),
            Ratio.of(POLLER_ON_SOCKET, TCP_SPINNING),
            Ratio.of(FUTURES_ON_SOCKET, TCP_SPINNING)));
  }

  private static Row service() {
    var reused = new Java("preallocated", FUTURES.workload());
    var pooled = futures("pooled receives", Buffers.POOLED);
    var heap = futures("heap sends", Buffers.HEAP);
    var both = futures("pooled and heap", Buffers.SERVICE);
    return new Row(
        "service",
        "Latency without preallocated buffers",
        Metric.LATENCY,
        PING_PONG,
        sizes("8", "8k"),
        ANY_TRANSPORT,
        List.of(reused, pooled, heap, both),
        Stream.of(pooled, heap, both).map(loop -> Ratio.of(loop, reused)).toList());
  }

  private static Row fresh() {
    Java reused = futures("preallocated", Buffers.REUSED);
    Java fresh = futures("fresh", Buffers.FRESH);
    return new Row(
        "fresh",
        "Latency with an allocation for each send and each receive",
        Metric.LATENCY,
        PING_PONG,
        sizes("8", "1m"),
        ANY_TRANSPORT,
        List.of(reused, fresh),
        List.of(Ratio.of(fresh, reused)));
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
        List.of());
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
        Stream.of(sleeping, FUTURES, REQUEST).map(ours -> Ratio.of(ours, UNIX)).toList());
  }

  private static Row idleProcessor() {
    return new Row(
        "idle-cpu",
        "Processor time of a JVM with two idle, connected workers",
        Metric.PROCESSOR,
        PING_PONG,
        sizes("8"),
        ANY_TRANSPORT,
        List.of(
            new Idle("default lane", ANY_TRANSPORT),
            new Idle("UCX's TCP", ONLY_TCP),
            new Idle("socket lane", Map.of("TLS", "self"))),
        List.of());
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
        List.of(Ratio.of(eight, one), Ratio.of(virtual, one)));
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
        List.of(Ratio.of(endpoints, alone), Ratio.of(receives, alone)));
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
        List.of());
  }

  private static Row sweep() {
    return new Row(
        "sweep",
        "Latency against size",
        Metric.LATENCY,
        PING_PONG,
        SWEEP,
        ANY_TRANSPORT,
        List.of(FUTURES, BORROWED, C, C_TUNED, JUCX, JUCX_TUNED, UNIX_SPINNING),
        List.of(
            Ratio.of(FUTURES, JUCX, JUCX_TUNED, UNIX_SPINNING), Ratio.of(BORROWED, C, C_TUNED)));
  }

  private static Row sweepTouched() {
    return new Row(
        "sweep-touched",
        "Latency against size, with every byte written and read",
        Metric.LATENCY,
        PING_PONG,
        SWEEP,
        ANY_TRANSPORT,
        touching(FUTURES, BORROWED, FOR_C, JUCX, JUCX_TUNED, UNIX_SPINNING),
        List.of(Ratio.of(FUTURES, JUCX, JUCX_TUNED, UNIX_SPINNING), Ratio.of(BORROWED, FOR_C)));
  }

  private static Java futures(String name, Buffers buffers) {
    return new Java(name, Workload.of(Stack.FUTURES).withBuffers(buffers));
  }

  private static Java oneByOne(Java contender) {
    return new Java(contender.name(), contender.workload().withPosted(1));
  }

  private static List<Contender> touching(Java... contenders) {
    return Stream.of(contenders).<Contender>map(Java::touching).toList();
  }

  private static List<Long> sizes(String... sizes) {
    return Stream.of(sizes).map(Sizes::parse).toList();
  }
}
