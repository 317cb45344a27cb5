package dev.ucxjava.internal.transfer;

/** What a send is to its lane. */
public enum SendForm {
  TAGGED,
  /** A tag message that ends only once the peer has matched it. */
  SYNCHRONOUS,
  MESSAGE,
  /** A tag message that answers a request. It is never refused for want of room. */
  REPLY,
  /** Bytes of the lane's own stream. */
  STREAM,

  /** The protocol's own: it needs no credit and is not counted. */
  CONTROL
}
