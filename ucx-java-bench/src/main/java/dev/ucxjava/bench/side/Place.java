package dev.ucxjava.bench.side;

import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import java.net.InetSocketAddress;
import java.util.Map;

/**
 * What each side decides for itself.
 *
 * @param server whether it listens and answers
 * @param address where a server listens
 * @param settings UCX options for the library; its rivals read the environment
 * @param secret what the library's peer must have
 * @param memory where the library's messages live
 */
public record Place(
    boolean server,
    InetSocketAddress address,
    Map<String, String> settings,
    SecretFile secret,
    MessageMemory.Options memory) {}
