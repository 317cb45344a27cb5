package dev.ucxjava.internal.engine;

import java.util.List;

/**
 * Initialises the classes that an engine first needs when it sleeps, fails or closes. That may be
 * while the heap is full, and a class whose initialiser fails once is unusable for good. A test
 * keeps the list complete.
 */
final class FailurePaths {
  private static final String INTERNAL =
      FailurePaths.class.getPackageName().replaceFirst("engine$", "");

  /** By name, as most are private to their packages. Each stands for its nested classes too. */
  private static final List<String> CLASSES =
      List.of(
          "log.Log",
          "memory.Parcel",
          "ucx.abi.Status",
          "connection.Failures",
          "connection.Signals",
          "connect.ManagedHandshake",
          "transfer.Rejection",
          "transfer.SendOperation",
          "bindings.libc.Libc$poll",
          "bindings.libc.Libc$strerror",
          "bindings.ucp.Ucp$ucs_status_string",
          "bindings.ucp.Ucp$ucp_ep_flush_nbx",
          "bindings.ucp.Ucp$ucp_ep_close_nbx",
          "bindings.ucp.Ucp$ucp_worker_arm",
          "bindings.ucp.Ucp$ucp_worker_signal",
          "bindings.ucp.Ucp$ucp_worker_destroy");

  private FailurePaths() {}

  /** UCX must be loaded. */
  static void prepare() {
    try {
      for (String name : CLASSES) {
        Class<?> type = Class.forName(INTERNAL + name);
        for (Class<?> member : type.isMemberClass() ? new Class<?>[0] : type.getNestMembers()) {
          Class.forName(member.getName());
        }
      }
    } catch (ClassNotFoundException e) {
      throw new LinkageError("a class of the library's is missing", e);
    }
  }
}
