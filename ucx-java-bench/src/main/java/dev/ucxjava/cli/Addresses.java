package dev.ucxjava.cli;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Socket addresses as {@code HOST:PORT}. Every option of that type uses this. */
public final class Addresses {
  public static final String LOOPBACK = "127.0.0.1";

  private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.+]|[^:]+):(\\d{1,9})");
  private static final int LAST_PORT = 65_535;

  private Addresses() {}

  /** Reads and resolves the address of a listener. */
  public static InetSocketAddress parse(String text) {
    Matcher address = HOST_AND_PORT.matcher(text);
    if (!address.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is no address; write HOST:PORT, as in 127.0.0.1:9092 or [::1]:9092");
    }
    int port = Integer.parseInt(address.group(2));
    if (port < 1 || port > LAST_PORT) {
      throw new TypeConversionException("port " + port + " is not between 1 and " + LAST_PORT);
    }
    try {
      return of(address.group(1), port);
    } catch (Failure e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  /** Resolves an address to listen on, for which port 0 means any. */
  public static InetSocketAddress of(String host, int port) {
    if (port < 0 || port > LAST_PORT) {
      throw Failure.wrongUsage("port " + port + " is not between 0 and " + LAST_PORT);
    }
    try {
      return new InetSocketAddress(InetAddress.getByName(host), port);
    } catch (UnknownHostException e) {
      throw Failure.wrongUsage("the host '" + host + "' is unknown");
    }
  }

  /** The numeric form, which {@link #parse} reads back. */
  public static String format(InetSocketAddress address) {
    InetAddress host = address.getAddress();
    String digits = host.getHostAddress();
    return (host instanceof Inet6Address ? "[" + digits + "]" : digits) + ":" + address.getPort();
  }
}
