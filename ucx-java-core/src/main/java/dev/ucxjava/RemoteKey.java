package dev.ucxjava;

import dev.ucxjava.internal.remote.RegionKey;
import java.util.Arrays;

/**
 * What a peer needs to reach a {@link Region}. It is a plain value: send its bytes by any means,
 * and give it to {@link Endpoint#attach} on a connection to the region's worker.
 */
public final class RemoteKey {
  final RegionKey key;

  RemoteKey(RegionKey key) {
    this.key = key;
  }

  /**
   * Reads what {@link #toBytes()} gave, in a version of the library with the same format.
   *
   * @throws IllegalArgumentException if the length, checksum or format version is wrong
   */
  public static RemoteKey fromBytes(byte[] bytes) {
    return new RemoteKey(RegionKey.unpack(bytes));
  }

  /**
   * The key to a region of a C or JUCX program, for the plain wire. Only the outline of {@code raw}
   * can be checked, and a wrong address or size makes UCX corrupt or crash the peer.
   *
   * @param raw what {@code ucp_rkey_pack} gave
   * @throws IllegalArgumentException if these cannot be a key to host memory
   */
  public static RemoteKey ofRaw(long address, long size, byte[] raw) {
    return new RemoteKey(new RegionKey(0, address, size, false, raw.clone()));
  }

  /** The key with its length, checksum and format version. */
  public byte[] toBytes() {
    return key.pack();
  }

  /**
   * What a C or JUCX program passes to {@code ucp_ep_rkey_unpack}. It is empty for a region of a
   * managed worker, which only this library can reach.
   */
  public byte[] raw() {
    return key.raw().clone();
  }

  /** Where the region starts in its owner's memory. */
  public long address() {
    return key.address();
  }

  /** The region's size in bytes. */
  public long size() {
    return key.size();
  }

  /** Whether this library refuses puts and atomics with it. */
  public boolean isReadOnly() {
    return key.readOnly();
  }

  /** A key for gets alone. It guards against mistakes, not against a hostile peer. */
  public RemoteKey asReadOnly() {
    return new RemoteKey(
        new RegionKey(key.region(), key.address(), key.size(), true, key.onDevice(), key.raw()));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof RemoteKey that && Arrays.equals(toBytes(), that.toBytes());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(toBytes());
  }

  @Override
  public String toString() {
    return "RemoteKey[" + key + "]";
  }
}
