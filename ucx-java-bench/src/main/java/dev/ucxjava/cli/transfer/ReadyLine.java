package dev.ucxjava.cli.transfer;

import dev.ucxjava.Listener;
import dev.ucxjava.cli.Addresses;

/** The line by which a listener of this program tells that it is ready, and at which address. */
public final class ReadyLine {
  /** What comes before the address. */
  public static final String PREFIX = "listening on ";

  private ReadyLine() {}

  public static void print(Listener listener) {
    System.out.println(PREFIX + Addresses.format(listener.localAddress()));
  }
}
