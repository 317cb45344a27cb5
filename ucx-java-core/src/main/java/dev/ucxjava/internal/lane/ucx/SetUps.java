package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.os.Descriptors;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The plain wire's lanes that UCX is still wiring up, and the descriptors that this may take. */
final class SetUps {
  private record SetUp(UcxLane lane, Descriptors.Promise sockets) {}

  /** UCX's TCP may dial in both directions. */
  private static final int LATER_SOCKETS = 2;

  private final List<SetUp> running = new ArrayList<>();

  /** Sets the sockets of one more endpoint aside, or throws. */
  static Descriptors.Promise promiseSockets() {
    return Descriptors.promise("creating an endpoint", LATER_SOCKETS);
  }

  /** Makes a lane if there is room, and otherwise runs {@code refusal} and throws. */
  UcxLane begin(Supplier<UcxLane> maker, Runnable refusal) {
    review();
    Descriptors.Promise sockets;
    try {
      sockets = promiseSockets();
    } catch (RuntimeException e) {
      refusal.run();
      throw e;
    }
    try {
      running.add(new SetUp(maker.get(), sockets));
    } catch (RuntimeException | Error e) {
      sockets.release();
      throw e;
    }
    return running.getLast().lane;
  }

  UcxLane begin(Supplier<UcxLane> maker) {
    return begin(maker, () -> {});
  }

  void review() {
    for (int i = running.size() - 1; i >= 0; i--) {
      if (!running.get(i).lane.isSettingUp()) {
        running.remove(i).sockets.release();
      }
    }
  }

  void abandon() {
    running.forEach(setUp -> setUp.sockets.release());
    running.clear();
  }
}
