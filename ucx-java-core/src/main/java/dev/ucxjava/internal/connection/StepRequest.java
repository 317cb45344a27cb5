package dev.ucxjava.internal.connection;

/** A part's wish that the next step look at the connections, even if nothing has arrived. */
public final class StepRequest {
  private boolean raised;

  public void raise() {
    raised = true;
  }

  public boolean isRaised() {
    return raised;
  }

  public void clear() {
    raised = false;
  }
}
