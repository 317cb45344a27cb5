package dev.ucxjava.internal.lane.framed;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The bodies that one lane has asked its peer for, in the order in which their pieces come. */
final class AskedBodies {
  private final ArrayDeque<Body> bodies = new ArrayDeque<>();

  void add(Body body) {
    bodies.add(body);
  }

  boolean contains(Body body) {
    return bodies.contains(body);
  }

  /** The body that a piece of that size is for, or null if none is owed so much. */
  @Nullable Body pieceArrived(long size) {
    Body body = bodies.peek();
    if (body == null || size == 0 || size > body.missing()) {
      return null;
    }
    return size == body.missing() ? bodies.remove() : body;
  }

  /** The body that was asked for with that number, which no piece will follow for; or null. */
  @Nullable Body take(long offer, long size) {
    Body body =
        bodies.stream().filter(each -> each.awaitsAllOf(offer, size)).findFirst().orElse(null);
    bodies.remove(body);
    return body;
  }

  void loseAll(int status) {
    while (!bodies.isEmpty()) {
      bodies.element().lose(status);
      bodies.remove();
    }
  }
}
