package dev.ucxjava.bench.run;

/**
 * What one side saw of a run.
 *
 * @param nanosPerMessage the mean; after pauses, which make outliers common, the median
 * @param bytesPerMessage what it allocated, per message sent or received
 */
public record Sample(double nanosPerMessage, double bytesPerMessage) {}
