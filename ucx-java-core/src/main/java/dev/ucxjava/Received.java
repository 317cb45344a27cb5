package dev.ucxjava;

import java.util.Optional;

/**
 * What is known of a tag message.
 *
 * @param tag its tag
 * @param size its size in bytes, which may be less than the segment that took it
 * @param sender who sent it; empty on the plain wire, where UCX does not tell
 */
public record Received(long tag, long size, Optional<Endpoint> sender) {}
