package dev.ucxjava.bench.side;

import dev.ucxjava.cli.transfer.MessageMemory;
import java.net.InetAddress;
import java.util.Map;

/**
 * What each side decides for itself.
 *
 * @param server whether it listens and answers
 * @param host the address that a server listens on
 * @param settings UCX options for the library; its rivals read the environment
 * @param memory where the library's messages live
 */
public record Place(
    boolean server, InetAddress host, Map<String, String> settings, MessageMemory.Options memory) {}
