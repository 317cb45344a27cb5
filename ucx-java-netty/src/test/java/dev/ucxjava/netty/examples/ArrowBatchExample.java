package dev.ucxjava.netty.examples;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.FrameList;
import dev.ucxjava.IncomingFrames;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.util.Text;

/** Sends a record batch from Arrow's memory to Arrow's memory, as one list of frames. */
public final class ArrowBatchExample {
  private static final long TAG = 1;

  private ArrowBatchExample() {}

  public static void main(String[] arguments) throws IOException {
    // The allocator closes last, as UCX holds its buffers for as long as it uses them.
    try (BufferAllocator allocator = new RootAllocator();
        Context context = Context.create();
        Worker here = context.newWorker();
        Worker there = context.newWorker();
        VectorSchemaRoot sent = table(allocator, 100_001);
        VectorSchemaRoot received = VectorSchemaRoot.create(sent.getSchema(), allocator)) {
      CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
      Listener listener = there.listen(new InetSocketAddress("127.0.0.1", 0), accepted::complete);
      Endpoint client = here.connect(listener.localAddress()).join();

      CompletableFuture<Void> sending = send(context, client, sent);
      receive(context, accepted.join(), allocator, received);
      sending.join();
      System.out.println(received.getRowCount() + " rows, equal: " + received.equals(sent));
      System.out.println("bytes copied: " + here.stats().bytesCopied());
    }
  }

  /** The vectors must stay unchanged until the send has ended, but may be closed. */
  static CompletableFuture<Void> send(Context context, Endpoint peer, VectorSchemaRoot root) {
    List<Buffer> loans = new ArrayList<>();
    try (ArrowRecordBatch batch = new VectorUnloader(root).getRecordBatch()) {
      List<MemorySegment> frames = new ArrayList<>();
      frames.add(
          MemorySegment.ofBuffer(MessageSerializer.serializeMetadata(batch, IpcOption.DEFAULT)));
      for (ArrowBuf buffer : batch.getBuffers()) {
        loans.add(lend(context, buffer, buffer.readableBytes()));
        frames.add(loans.getLast().segment());
      }
      return peer.frames().send(TAG, frames);
    } finally {
      loans.forEach(Buffer::close);
    }
  }

  /** Frames that are laid end to end, each aligned to 8 bytes, are the body of an IPC message. */
  static void receive(
      Context context, Endpoint peer, BufferAllocator allocator, VectorSchemaRoot root)
      throws IOException {
    try (IncomingFrames incoming = peer.frames().claim(TAG).join()) {
      long size = incoming.frames().stream().mapToLong(frame -> padded(frame.size())).sum();
      try (ArrowBuf memory = allocator.buffer(size);
          Buffer loan = lend(context, memory, size)) {
        SegmentAllocator slices = SegmentAllocator.slicingAllocator(loan.segment());
        FrameList list = incoming.receive(frame -> slices.allocate(frame.size(), 8)).join();
        MemorySegment metadata = list.segments().getFirst();
        long start = padded(metadata.byteSize());
        ArrowBuf body = memory.slice(start, size - start);
        body.getReferenceManager().retain();
        Message message = Message.getRootAsMessage(metadata.asByteBuffer());
        try (ArrowRecordBatch batch = MessageSerializer.deserializeRecordBatch(message, body)) {
          new VectorLoader(root).load(batch);
        }
      }
    }
  }

  private static Buffer lend(Context context, ArrowBuf buffer, long size) {
    MemorySegment memory = MemorySegment.ofAddress(buffer.memoryAddress()).reinterpret(size);
    Buffer loan = context.borrow(memory, buffer::close);
    buffer.getReferenceManager().retain();
    return loan;
  }

  private static long padded(long size) {
    return (size + 7) & -8;
  }

  /** A column of numbers, and one of text in which every other value is null. */
  static VectorSchemaRoot table(BufferAllocator allocator, int rows) {
    BigIntVector ids = new BigIntVector("id", allocator);
    VarCharVector names = new VarCharVector("name", allocator);
    for (int row = 0; row < rows; row++) {
      ids.setSafe(row, row);
    }
    for (int row = 0; row < rows; row += 2) {
      names.setSafe(row, new Text("row " + row));
    }
    VectorSchemaRoot root = VectorSchemaRoot.of(ids, names);
    root.setRowCount(rows);
    return root;
  }
}
