package dev.ucxjava.internal.connection;

import dev.ucxjava.Wire;
import java.time.Duration;

/** An engine's settings; the worker's builder explains each and holds the defaults. */
@SuppressWarnings("ArrayRecordComponent")
public record Settings(
    Wire wire,
    boolean peerFailureDetection,
    Duration connectTimeout,
    Duration closeTimeout,
    Duration peerTimeout,
    Duration stallWarning,
    long maxMessageSize,
    long receiveWindow,
    long envelopeBudget,
    long sendQueueLimit,
    byte[] secret,
    boolean requireUcx) {}
