package dev.ucxjava.ucxx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Listener;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the snippets of docs/python.md against each other. */
class ManualTest {
  @ParameterizedTest
  @EnumSource
  void aClientAndAServer(Dialect dialect) {
    MemorySegment question = Bytes.pattern(888_884, 1);
    List<Long> mismatches = new ArrayList<>();
    Consumer<MemorySegment> reader = answer -> mismatches.add(answer.mismatch(question));
    try (Context context = Context.create();
        PythonWorker worker = PythonWorker.create(context, dialect)) {
      InetSocketAddress address = Pair.ANY_PORT;

      Listener listener =
          worker.listen(
              address,
              python ->
                  python
                      .receiveObject(PythonTag.NONE, Arena.ofAuto())
                      .thenCompose(object -> python.sendObject(PythonTag.NONE, object))
                      .thenCompose(_ -> python.closed())
                      .whenComplete((_, _) -> python.closeAsync()));

      ask(context, dialect, listener.localAddress(), question, reader);
    }
    assertThat(mismatches).containsExactly(-1L);
  }

  private static void ask(
      Context context,
      Dialect dialect,
      InetSocketAddress address,
      MemorySegment question,
      Consumer<MemorySegment> reader) {
    try (PythonWorker worker = PythonWorker.create(context, dialect);
        PythonEndpoint python = worker.connect(address).join()) {
      python.sendObject(PythonTag.NONE, question).join();
      try (Buffer answer = python.receiveObject(PythonTag.NONE).join()) {
        reader.accept(answer.segment());
      }
    }
  }
}
