package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Run.Pattern;
import java.util.List;
import java.util.Map;

/**
 * One comparison.
 *
 * @param name what the command line calls it
 * @param settings UCX options for all of its contenders
 */
record Row(
    String name,
    String title,
    Metric metric,
    Pattern pattern,
    List<Long> sizes,
    Map<String, String> settings,
    List<Contender> contenders,
    List<Ratio> ratios) {}
