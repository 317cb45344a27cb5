package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Sample;

/** What a row reads from a sample. */
enum Metric {
  LATENCY("us"),
  RATE("M/s"),
  GARBAGE("B/op"),
  START_UP("s"),
  PROCESSOR("% of a core");

  final String unit;

  Metric(String unit) {
    this.unit = unit;
  }

  double of(Sample sample) {
    return switch (this) {
      case LATENCY -> sample.nanosPerMessage() / 1e3;
      case RATE -> 1e3 / sample.nanosPerMessage();
      case GARBAGE -> sample.bytesPerMessage();
      case START_UP -> sample.nanosPerMessage() / 1e9;
      case PROCESSOR -> sample.nanosPerMessage() / 1e7;
    };
  }
}
