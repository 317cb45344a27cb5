package dev.ucxjava;

import dev.ucxjava.internal.connect.PeerAddress;
import java.util.Arrays;

/**
 * How to reach a worker without a listener. It is a plain value, valid while that worker lives:
 * send its bytes by any means, and give it to {@link Worker#connect(WorkerAddress)}.
 */
public final class WorkerAddress {
  final PeerAddress address;

  WorkerAddress(PeerAddress address) {
    this.address = address;
  }

  /**
   * Reads what {@link #toBytes()} gave, in a version of the library with the same format.
   *
   * @throws IllegalArgumentException if the length, checksum or format version is wrong
   */
  public static WorkerAddress fromBytes(byte[] bytes) {
    return new WorkerAddress(PeerAddress.unpack(bytes));
  }

  /**
   * The address of a C or JUCX program's worker, for the plain wire. It cannot be checked, and UCX
   * aborts the process on a corrupt one.
   */
  public static WorkerAddress ofRaw(byte[] raw) {
    return new WorkerAddress(new PeerAddress(0, Wire.PLAIN, raw.clone()));
  }

  /** The address with its length, checksum and format version. */
  public byte[] toBytes() {
    return address.pack();
  }

  /**
   * What a C or JUCX program passes to {@code ucp_ep_create}, if the wire is the plain one. A
   * managed worker's is no address of UCX's, and must not be given to it.
   */
  public byte[] raw() {
    return address.raw().clone();
  }

  /** What its worker speaks. */
  public Wire wire() {
    return address.wire();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof WorkerAddress that && Arrays.equals(toBytes(), that.toBytes());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(toBytes());
  }

  @Override
  public String toString() {
    return "WorkerAddress[" + address + "]";
  }
}
