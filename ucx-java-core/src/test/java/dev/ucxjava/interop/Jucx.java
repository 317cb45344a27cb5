package dev.ucxjava.interop;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.UcxPrefix;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.openucx.jucx.ucp.UcpConnectionRequest;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpListenerParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/** What every {@link ForeignPeer} written with JUCX needs: a JVM, a worker and a connection. */
public final class Jucx {
  /** Pass it with every buffer: UCX 1.13 refuses the number that JUCX has for "unknown". */
  public static final int HOST = UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST;

  public final UcpContext context;
  public final UcpWorker worker;

  /** For the peer's own process. */
  public Jucx(UcpParams features) {
    context = new UcpContext(features);
    worker = context.newWorker(new UcpWorkerParams());
  }

  /** For the test: prepares a JVM in which JUCX finds the build's UCX. */
  public static ChildProcess.Builder program(Class<?> mainClass, String... arguments) {
    return ChildProcess.java(mainClass, arguments)
        .env("LD_LIBRARY_PATH", UcxPrefix.lib().toString())
        // JUCX removes UCX's signal handlers only after the JVM may have met one.
        .env("UCX_ERROR_SIGNALS", "");
  }

  /** Connects, or for port 0 listens and accepts, in the error mode that our workers use. */
  public UcpEndpoint open(String port) {
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(port));
    var parameters =
        new UcpEndpointParams()
            .setPeerErrorHandlingMode()
            .setErrorHandler((_, _, reason) -> System.err.println("endpoint failed: " + reason));
    if (address.getPort() != 0) {
      return worker.newEndpoint(parameters.setSocketAddress(address));
    }
    var request = new AtomicReference<UcpConnectionRequest>();
    var listener =
        worker.newListener(
            new UcpListenerParams().setSockAddr(address).setConnectionHandler(request::set));
    System.out.println("port " + listener.getAddress().getPort());
    progressUntil(() -> request.get() != null);
    return worker.newEndpoint(parameters.setConnectionRequest(request.get()));
  }

  /** Throws unless the request succeeds. */
  public void await(UcpRequest request) {
    progressUntil(request::isCompleted);
    if (request.getStatus() != 0) {
      throw new IllegalStateException("a request failed with status " + request.getStatus());
    }
  }

  public void progressUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + 60_000_000_000L;
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("the test has been silent for a minute");
      }
      try {
        if (worker.progress() == 0) {
          Thread.yield();
        }
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
