package dev.ucxjava.bench.run;

/**
 * What one side saw of a run.
 *
 * @param nanosPerMessage the mean; after pauses, which make outliers common, the median
 * @param bytesPerMessage what all its threads allocated, per message sent or received
 * @param compilationMillis how long its JIT compilers have worked so far
 */
public record Sample(double nanosPerMessage, double bytesPerMessage, long compilationMillis) {}
