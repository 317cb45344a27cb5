package dev.ucxjava.interop;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Tags;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.interop.ForeignPeer.Role;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.UcxPrefix;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The plain wire against programs that know nothing of this library. Each greets as soon as it has
 * an endpoint, and then answers every message with its tag, header and body inverted bit by bit.
 */
class MessageInteropTest {
  static final long GREETING = 0x244fa0b52af6L;
  static final long QUIT = 1;
  static final int QUESTION_ID = 5;
  static final int ANSWER_ID = 6;

  private static final long WIDE_TAG = 0xfedcba9876543210L;

  /** Empty, short, several fragments, one of our TCP segments but many of UCX's, and rendezvous. */
  private static final int[] SIZES = {0, 8, 10_000, 200_000, 888_884, 5_000_001};

  @TempDir static Path folder;

  @ParameterizedTest
  @CsvSource({"CLIENT,peer", "SERVER,peer", "CLIENT,none", "SERVER,none"})
  void aCProgramOnDefaultSettingsExchangesMessagesWithUs(Role role, String errorMode) {
    Path program = folder.resolve("inverter");
    if (!Files.exists(program)) {
      UcxPrefix.compile(Path.of("src/test/c/inverter.c"), program);
    }
    converse(role, errorMode.equals("peer"), port -> UcxPrefix.program(program, port, errorMode));
  }

  @ParameterizedTest
  @EnumSource
  void aJucxProcessExchangesMessagesWithUs(Role role) {
    converse(role, true, port -> Jucx.program(JucxInverter.class, port));
  }

  private static void converse(
      Role role, boolean failureDetection, Function<String, ChildProcess.Builder> program) {
    try (Context context = Context.create();
        Worker worker =
            context
                .workerBuilder()
                .wire(Wire.PLAIN)
                .peerFailureDetection(failureDetection)
                .build();
        ForeignPeer peer = ForeignPeer.start(worker, role, program)) {
      Endpoint endpoint = peer.endpoint();
      try (Buffer greeting = await(endpoint.receive(Tags.of("greeting")))) {
        assertThat(Bytes.text(greeting.segment())).isEqualTo("hello");
      }
      for (int size : SIZES) {
        exchangeTagged(endpoint, size);
        exchangeActive(worker, endpoint, size);
      }
      await(endpoint.send(QUIT, MemorySegment.NULL));
      peer.process().awaitSuccess();
      await(endpoint.closed().exceptionally(_ -> null));
    }
  }

  private static void exchangeTagged(Endpoint endpoint, int size) {
    await(endpoint.send(WIDE_TAG, Bytes.pattern(size, 1)));
    try (Buffer answer = await(endpoint.receive(~WIDE_TAG))) {
      Bytes.check(inverted(answer.segment()), size, 1);
    }
  }

  private static void exchangeActive(Worker worker, Endpoint endpoint, int size) {
    record Answer(MemorySegment header, Buffer body, Endpoint sender) {}
    CompletableFuture<Answer> answered = new CompletableFuture<>();
    try (var _ =
        worker.onMessage(
            ANSWER_ID,
            message ->
                message
                    .receive()
                    .thenApply(
                        body -> new Answer(message.header(), body, message.sender().orElse(null)))
                    .thenAccept(answered::complete))) {
      await(endpoint.sendMessage(QUESTION_ID, Bytes.pattern(21, 2), Bytes.pattern(size, 3)));
      Answer answer = await(answered);
      try (Buffer body = answer.body()) {
        Bytes.check(inverted(answer.header()), 21, 2);
        Bytes.check(inverted(body.segment()), size, 3);
      }
      // The peers name themselves only to a sender that has done so.
      assertThat(answer.sender()).isSameAs(endpoint);
    }
  }

  private static MemorySegment inverted(MemorySegment segment) {
    byte[] bytes = segment.toArray(JAVA_BYTE);
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) ~bytes[i];
    }
    return MemorySegment.ofArray(bytes);
  }
}
