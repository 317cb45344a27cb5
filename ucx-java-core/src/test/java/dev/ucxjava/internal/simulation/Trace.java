package dev.ucxjava.internal.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What has happened in a run. A line is put into words only when it is asked for. */
final class Trace {
  /** Things whose text does not change later. */
  static final class Words {
    private final Object[] words;

    Words(Object... words) {
      this.words = words;
    }

    @Override
    public String toString() {
      return Stream.of(words).map(String::valueOf).collect(Collectors.joining(" "));
    }
  }

  private record Line(int step, Link link, Words words) {}

  private final List<Line> lines = new ArrayList<>();
  private int step;
  private Link suspect;

  void nextStep() {
    step++;
  }

  /** The link is null for what concerns all. */
  void add(Link link, Object... words) {
    lines.add(new Line(step, link, new Words(words)));
  }

  /** A breach of the model. From now on the trace leaves the other links out. */
  AssertionError violation(Link link, Object... words) {
    suspect = link;
    return new AssertionError(new Words(words));
  }

  String tail(int count) {
    List<Line> shown =
        lines.stream()
            .filter(line -> suspect == null || line.link == null || suspect.equals(line.link))
            .toList();
    return shown.stream()
        .skip(Math.max(0, shown.size() - count))
        .map(line -> line.step + ": " + line.words)
        .collect(Collectors.joining("\n"));
  }
}
