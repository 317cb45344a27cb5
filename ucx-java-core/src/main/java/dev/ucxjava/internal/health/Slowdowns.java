package dev.ucxjava.internal.health;

import dev.ucxjava.Configuration;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.SocketAddresses;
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

  private static final Set<String> OVER_TCP = Set.of("tcp", "socket");

  private final Configuration configuration;
  private final Checkup checkup;
  private final List<Slowdown> found = new ArrayList<>();

  /** Examines the machine for a new context. */
  public Slowdowns(
      Configuration configuration, List<Transport> available, boolean gpuModulePresent) {
    this.configuration = configuration;
    checkup = checkupOf(available);
    checkup.ofMachine(gpuModulePresent && !gpusAreHidden()).forEach(this::add);
  }

  /** Examines what only the plain wire uses, whose context has those transports. */
  public void plainWireUsed(List<Transport> available) {
    checkupOf(available).ofPlainWire().forEach(this::add);
  }

  /** A connection uses its socket, although a transport of UCX's should have served. */
  public void fellBack(Object peer, String reason) {
    add(
        new Slowdown(
            Kind.FALLBACK_TO_SOCKET,
            "The connection to " + peer + " uses its socket, as " + reason + ".",
            "Mend that, or set requireUcx to have such a connect fail.",
            false));
  }

  /** Examines a connection that UCX has finished wiring up. */
  public void connected(
      List<Transport> transports,
      @Nullable InetSocketAddress local,
      @Nullable InetSocketAddress remote) {
    if (transports.isEmpty()
        || !OVER_TCP.contains(transports.getFirst().name())
        || remote == null) {
      return;
    }
    if (remote.getAddress().isLoopbackAddress()
        || (local != null && local.getAddress().equals(remote.getAddress()))) {
      add(checkup.tcpWithinHost(SocketAddresses.format(remote), transports.getFirst()));
    }
  }

  public synchronized List<Slowdown> all() {
    return List.copyOf(found);
  }

  private Checkup checkupOf(List<Transport> available) {
    return new Checkup(
        new Machine(Path.of("/")), UcxLibrary.load().path(), configuration, available);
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
