package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.uct.Uct;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Links on other cores what the first context, worker and connection are about to need. The JDK
 * generates several classes for each function, which is most of the time to the first message.
 */
@SuppressWarnings("ReturnValueIgnored") // asking for a handle is what links it
enum EarlyLinking implements Runnable {
  OPTIONS {
    @Override
    void link() {
      Uct.uct_query_components$handle();
      Ucp.ucs_config_parser_set_value$handle();
      Libc.open_memstream$handle();
      Ucp.ucs_config_parser_print_all_opts$handle();
      Ucp.ucs_config_parser_print_opts$handle();
      Ucp.ucp_config_read$handle();
      Ucp.ucp_init_version$handle();
      Ucp.ucp_context_print_info$handle();
    }
  },
  WORKER {
    @Override
    void link() throws IllegalAccessException {
      initialize(List.of(UcpWorker.class, Upcalls.Stubs.class, UcpStreams.class));
    }
  },
  CONNECTION {
    @Override
    void link() throws IllegalAccessException {
      initialize(List.of(UcpEndpoint.class));
      Ucp.ucp_worker_arm$handle();
      Libc.poll$handle();
      Ucp.ucp_ep_flush_nbx$handle();
    }
  };

  private static final AtomicBoolean STARTED = new AtomicBoolean();

  /**
   * Called once UCX is loaded. The threads end by themselves, and nobody waits for them. Of two
   * cores, the JIT compilers take the second.
   */
  static void start() {
    if (Runtime.getRuntime().availableProcessors() > 2 && !STARTED.getAndSet(true)) {
      for (EarlyLinking part : values()) {
        Thread.ofPlatform().daemon().name("ucx-linker").start(part);
      }
    }
  }

  @Override
  public void run() {
    try {
      link();
    } catch (IllegalAccessException | LinkageError expected) {
      // The first real use fails too, and the JVM gives it this cause.
    }
  }

  abstract void link() throws IllegalAccessException;

  private static void initialize(List<Class<?>> handles) throws IllegalAccessException {
    for (Class<?> handle : handles) {
      MethodHandles.lookup().ensureInitialized(handle);
    }
  }
}
