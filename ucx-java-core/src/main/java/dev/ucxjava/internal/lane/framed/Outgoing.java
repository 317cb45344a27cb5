package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.lane.Transfer;
import org.jspecify.annotations.Nullable;

/** A frame that waits to be written, or a body that does so piece by piece. */
final class Outgoing {
  final Chain.Node<Outgoing> node = new Chain.Node<>(this);

  long word;
  long label;

  /** The header's address, or 0 if the header is the one word {@link #operand}. */
  long header;

  long operand;

  /** What ends when the last byte has been written, if anything. */
  @Nullable Transfer transfer;

  /** The copy of the header that it has, if any. */
  @Nullable Scratch ownHeader;

  /** The bytes of the head and header, and of the body, that have not been taken up. */
  long headLeft;

  long bodyLeft;
  @Nullable Cursor cursor;

  /** Of a body that goes in pieces: the bytes after the present one. */
  long laterPieces;

  /** Of such a body: how many {@link FrameType#BROUGHT} frames have to go before it. */
  long follows;

  /** How many bytes the pipe will have taken when it has this one's last. */
  long endsAt;
}
