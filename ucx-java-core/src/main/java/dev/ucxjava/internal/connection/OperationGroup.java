package dev.ucxjava.internal.connection;

import dev.ucxjava.UcxException;
import org.jspecify.annotations.Nullable;

/**
 * Several operations that end as one, with the first failure, once all have let go of their memory.
 * Only they are listed as pending, so the connection's end reaches it through them.
 */
public abstract class OperationGroup extends Operation {
  private final Outcome collector = this::collect;
  private @Nullable UcxException firstFailure;

  /** One more than the unfinished members, until {@link #seal()}. */
  private int unfinished = 1;

  protected OperationGroup(Operations operations, Connection connection) {
    super(operations);
    begin(connection, null);
    enter(Stage.IN_FLIGHT);
  }

  /** Takes the end of a member, whose token is its index. Returns the failure, if it is one. */
  protected abstract @Nullable UcxException memberEnded(Operation member);

  protected final void add(Operation member, int index) {
    unfinished++;
    member.attach(collector, index);
  }

  /** Says that no more members come. */
  public final void seal() {
    if (--unfinished == 0) {
      finish(firstFailure);
    }
  }

  private void collect(Operation member) {
    UcxException failure = memberEnded(member);
    if (firstFailure == null) {
      firstFailure = failure;
    }
    seal();
  }
}
