package dev.ucxjava.cuda.example;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Tags;
import dev.ucxjava.Worker;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Sends an array from one process's GPU memory to another's, which adds one to each element and
 * returns it. Run it with no argument to serve, and with the server's port to send.
 */
public final class AddOne {
  private static final long VALUES = Tags.of("values");
  private static final int COUNT = 222_221;
  private static final int THREADS_PER_BLOCK = 256;

  // if (i < count) values[i] += 1;
  private static final String ADD_ONE =
      """
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry run(.param .u64 values, .param .u64 count) {
        .reg .pred past;
        .reg .u32 block, width, thread, value;
        .reg .u64 index, limit, element;
        mov.u32 block, %ctaid.x;
        mov.u32 width, %ntid.x;
        mov.u32 thread, %tid.x;
        cvt.u64.u32 index, thread;
        mad.wide.u32 index, block, width, index;
        ld.param.u64 limit, [count];
        setp.ge.u64 past, index, limit;
        @past ret;
        ld.param.u64 element, [values];
        mad.lo.u64 element, index, 4, element;
        ld.u32 value, [element];
        add.u32 value, value, 1;
        st.u32 [element], value;
        ret;
      }
      """;

  private AddOne() {}

  public static void main(String[] arguments) {
    CudaDevice gpu = Cuda.device(0);
    try (var context = Context.create();
        var worker = context.newWorker()) {
      if (arguments.length == 0) {
        serve(worker, gpu);
      } else {
        send(worker, gpu, Integer.parseInt(arguments[0]));
      }
    }
  }

  private static void serve(Worker worker, CudaDevice gpu) {
    var kernel = new Kernel(gpu, ADD_ONE);
    var accepted = new CompletableFuture<Endpoint>();
    try (var listener = worker.listen(new InetSocketAddress("127.0.0.1", 0), accepted::complete)) {
      System.out.println("listening on port " + listener.localAddress().getPort());
      try (var peer = accepted.orTimeout(1, TimeUnit.MINUTES).join();
          var arena = gpu.newArena();
          var stream = gpu.newStream()) {
        MemorySegment values = peer.receive(VALUES, arena).join();
        long count = values.byteSize() / JAVA_INT.byteSize();
        int blocks = Math.toIntExact(Math.ceilDiv(count, THREADS_PER_BLOCK));
        kernel.launch(stream, blocks, THREADS_PER_BLOCK, values.address(), count);
        stream.send(peer, VALUES, values).join();
      }
    }
  }

  private static void send(Worker worker, CudaDevice gpu, int port) {
    int[] numbers = IntStream.range(0, COUNT).toArray();
    try (var peer = worker.connect(new InetSocketAddress("127.0.0.1", port)).join();
        var arena = gpu.newArena()) {
      peer.send(VALUES, arena.copyOf(MemorySegment.ofArray(numbers))).join();
      gpu.copy(peer.receive(VALUES, arena).join(), MemorySegment.ofArray(numbers));
    }
    if (!Arrays.equals(numbers, IntStream.rangeClosed(1, COUNT).toArray())) {
      throw new IllegalStateException("The peer did not add one to every element");
    }
    System.out.printf("got %d, %d ... %d%n", numbers[0], numbers[1], numbers[COUNT - 1]);
  }
}
