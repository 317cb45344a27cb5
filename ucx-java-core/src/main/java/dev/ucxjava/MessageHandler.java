package dev.ucxjava;

import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Takes the active messages of one id. */
@FunctionalInterface
public interface MessageHandler {
  /**
   * Called on the progress thread, in order of arrival and one at a time. It should not block: once
   * a handler has for a second, later ones start beside it.
   *
   * @return a stage at whose end the message is released, or null to release it now. Releasing
   *     drops a body that was not received, and fails a request that was not answered.
   */
  @Nullable CompletionStage<?> onMessage(ActiveMessage message);
}
