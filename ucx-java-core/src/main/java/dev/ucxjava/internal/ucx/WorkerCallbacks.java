package dev.ucxjava.internal.ucx;

/**
 * What UCX tells a worker's owner from inside one of its calls. An implementation only records: it
 * must not block, run user code or call UCX.
 */
public interface WorkerCallbacks {
  /** A request has ended; {@code slot} is what it was posted with. */
  void requestEnded(int slot, int status);

  /**
   * An active message has arrived. Its header is valid only during this call.
   *
   * @param data the body or, for a rendezvous, its descriptor
   * @param replyEndpoint the handle of the endpoint to the sender, or 0
   * @return whether {@code data} is kept, to be received or dropped later
   */
  boolean messageArrived(
      int id,
      long header,
      int headerSize,
      long data,
      long size,
      boolean rendezvous,
      long replyEndpoint);

  void endpointFailed(long endpoint, int status);

  /** A client has asked the listener with that number for a connection. */
  void connectionRequested(int listener, UcpConnectionRequest request);

  /** One of the methods above has thrown, so an event is lost. */
  void callbackFailed(Throwable failure);
}
