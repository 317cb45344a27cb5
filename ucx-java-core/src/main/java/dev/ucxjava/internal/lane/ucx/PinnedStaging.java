package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.ucx.abi.Status;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes a device message through pinned host memory where its lane carries nothing else. UCX would
 * copy each fragment to pageable memory and wait for it; one copy of the whole is far quicker.
 */
final class PinnedStaging {
  private static final long SMALLEST = 32 << 10;

  /** The copy holds the worker's lock, for about a millisecond at this size. */
  private static final long LARGEST = 64 << 20;

  private static final Set<String> HOST_ONLY =
      Set.of("tcp", "sysv", "posix", "cma", "knem", "xpmem");

  /** Pinned memory that stands in for one transfer's own. */
  record Stage(HostBuffer pinned, Devices devices, boolean receives) {
    long address() {
      return pinned.address();
    }

    /** Brings a received message to the device, gives the memory back, and returns a status. */
    int finish(Transfer transfer, int status) {
      boolean due = receives && status == Status.OK && transfer.isAwaited();
      int result =
          due ? devices.copyForStatus(address(), transfer.address(), transfer.size()) : status;
      pinned.giveBack().run();
      return result;
    }
  }

  private final Devices devices;
  private final Lane lane;

  /** Whether no transport can carry device memory; null until a device message asks. */
  private @Nullable Boolean hostOnly;

  PinnedStaging(Devices devices, Lane lane) {
    this.devices = devices;
    this.lane = lane;
  }

  void beforeSending(UcxRequest request, Transfer send) {
    HostBuffer pinned = take(send.size());
    if (pinned == null) {
      return;
    }
    if (devices.copy(send.address(), pinned.address(), send.size())) {
      request.goThrough(new Stage(pinned, devices, false));
    } else {
      // UCX meets the same fault, and reports it.
      pinned.giveBack().run();
    }
  }

  void beforeReceiving(UcxRequest request, Transfer receive) {
    HostBuffer pinned = take(receive.size());
    if (pinned != null) {
      request.goThrough(new Stage(pinned, devices, true));
    }
  }

  private @Nullable HostBuffer take(long size) {
    return size >= SMALLEST && size <= LARGEST && isHostOnly()
        ? devices.takeHostBuffer(size)
        : null;
  }

  private boolean isHostOnly() {
    Boolean known = hostOnly;
    if (known == null) {
      List<Transport> transports = lane.transports();
      known =
          !transports.isEmpty()
              && transports.stream().allMatch(each -> HOST_ONLY.contains(each.name()));
      hostOnly = known;
    }
    return known;
  }
}
