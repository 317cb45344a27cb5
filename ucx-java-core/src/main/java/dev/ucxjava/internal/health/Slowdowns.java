package dev.ucxjava.internal.health;

import dev.ucxjava.Slowdown;
import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.ucx.UcpContext;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The slow-downs that one context has met. The process logs each kind once. For any thread. */
public final class Slowdowns {
  private static final Set<Kind> LOGGED = ConcurrentHashMap.newKeySet();

  private final Checkup checkup;
  private final List<Slowdown> found = new ArrayList<>();

  /** Examines the machine for a new context. */
  public Slowdowns(UcpContext context, boolean gpuModulePresent) {
    checkup =
        new Checkup(
            new Machine(Path.of("/")),
            UcxLibrary.load().path(),
            context.configuration(),
            context.transports());
    for (Slowdown slowdown : checkup.ofMachine(gpuModulePresent && !gpusAreHidden())) {
      add(slowdown);
    }
  }

  /** Examines a connection that UCX has finished wiring up. */
  public void connected(
      List<Transport> transports,
      @Nullable InetSocketAddress local,
      @Nullable InetSocketAddress remote) {
    if (transports.isEmpty() || !transports.getFirst().name().equals("tcp") || remote == null) {
      return;
    }
    if (remote.getAddress().isLoopbackAddress()
        || (local != null && local.getAddress().equals(remote.getAddress()))) {
      add(checkup.tcpWithinHost(SocketAddresses.format(remote)));
    }
  }

  public synchronized List<Slowdown> all() {
    return List.copyOf(found);
  }

  private synchronized void add(Slowdown slowdown) {
    for (Slowdown known : found) {
      if (known.kind() == slowdown.kind()) {
        return;
      }
    }
    found.add(slowdown);
    if (!slowdown.chosen() && LOGGED.add(slowdown.kind())) {
      Log.slowdown(slowdown + " This is logged once.");
    }
  }

  private static boolean gpusAreHidden() {
    String visible = System.getenv("CUDA_VISIBLE_DEVICES");
    return visible != null && (visible.isEmpty() || visible.startsWith("-"));
  }
}
