package dev.ucxjava.bench.compare;

import static java.util.stream.Collectors.joining;

import dev.ucxjava.cli.Failure;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The last line of {@code ucx_perftest -f}.
 *
 * @param nanosPerMessage the mean over the whole run; one way, for a ping-pong
 */
record PerftestOutput(double nanosPerMessage, String transport) {
  /** Iterations; median, recent and overall latency; two bandwidths; two rates; any description. */
  private static final Pattern RESULT =
      Pattern.compile("(?m)^ *\\d+(?: +\\S+){2} +([\\d.]+)(?: +\\S+){3} +(\\d+)( .*)?$");

  private static final Pattern TRANSPORT = Pattern.compile("\\b[a-z]\\w+/[\\w:]+");

  static PerftestOutput parse(String output) {
    Matcher result = RESULT.matcher(output);
    if (!result.find()) {
      throw Failure.failed("ucx_perftest gave no result: " + output.strip());
    }
    double nanos = Double.parseDouble(result.group(1)) * 1e3;
    double perSecond = Double.parseDouble(result.group(2));
    String transports =
        TRANSPORT
            .matcher(result.group())
            .results()
            .map(MatchResult::group)
            .distinct()
            .collect(joining(" "));
    // Both are printed as whole numbers, so the larger has more digits.
    return new PerftestOutput(
        nanos > perSecond ? nanos : 1e9 / perSecond,
        transports.isEmpty() ? "not told" : transports);
  }
}
