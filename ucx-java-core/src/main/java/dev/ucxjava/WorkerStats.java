package dev.ucxjava;

/**
 * A snapshot of a worker's counters.
 *
 * @param endpoints the endpoints that are connecting, open or closing
 * @param pendingOperations the sends and receives that have not ended
 * @param requestsInFlight the transfers that UCX or a socket has under way, with their memory
 * @param heldMessages the messages that have arrived and that nobody has taken
 * @param traffic the totals of all endpoints, past ones too
 * @param bytesCopied the bytes that the worker's context copied, as it could not keep alive or
 *     register their memory
 * @param pooledBytesInUse the bytes of the context's pool that buffers and operations hold
 */
public record WorkerStats(
    int endpoints,
    int pendingOperations,
    int requestsInFlight,
    int heldMessages,
    Traffic traffic,
    long bytesCopied,
    long pooledBytesInUse) {}
