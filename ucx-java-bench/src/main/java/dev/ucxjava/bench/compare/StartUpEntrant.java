package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Sample;
import dev.ucxjava.cli.Child;
import java.util.List;

/** Times {@link FirstMessage} against a listener that is already running. */
final class StartUpEntrant implements Entrant {
  private final Stage stage;
  private final Child listener;
  private String address = "";
  private long size;
  private String transport = "";

  StartUpEntrant(Stage stage) {
    this.stage = stage;
    listener = Child.start(stage.java(List.of("listen", "--port=0", "--echo"), false));
  }

  @Override
  public void prepare(long size) {
    this.size = size;
    if (address.isEmpty()) {
      address = listener.awaitLine("listening on ", stage.timeout());
    }
    // The listener's own first connection is slow.
    var _ = round();
  }

  @Override
  public Sample round() {
    ProcessBuilder program =
        stage.program(FirstMessage.class, List.of(address, String.valueOf(size)));
    long start = System.nanoTime();
    try (Child child = Child.start(program)) {
      var _ = child.awaitLine(FirstMessage.ANSWERED, stage.timeout());
      long nanos = System.nanoTime() - start;
      transport = child.awaitLine(FirstMessage.TRANSPORT, stage.timeout());
      child.awaitSuccess(stage.timeout());
      return new Sample((double) nanos, 0);
    }
  }

  @Override
  public String transport() {
    return transport;
  }

  @Override
  public void close() {
    listener.close();
  }
}
