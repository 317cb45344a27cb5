package dev.ucxjava.internal.lane.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;
import java.util.regex.Pattern;

/** What most often stands where a greeting should, told by its first bytes. */
enum ForeignProtocol {
  /** It starts with the length of its connection request, in 64 bits. */
  UCX("UCX's own protocol, as the plain wire and protocol version 1 do", "(?!\\x00{2})..\\x00{6}"),
  HTTP("HTTP", "HTTP/|(GET|HEAD|POST|PUT|DELETE|OPTIONS|CONNECT|PATCH|PRI) "),
  TLS("TLS", "[\\x15\\x16]\\x03"),
  SSH("SSH", "SSH-");

  private static final int MOST_SHOWN = 16;

  private final String title;
  private final Pattern start;

  ForeignProtocol(String title, String start) {
    this.title = title;
    this.start = Pattern.compile(start, Pattern.DOTALL);
  }

  /** A clause about whoever sent these bytes. */
  static String describe(byte[] first) {
    String text = new String(first, ISO_8859_1);
    for (ForeignProtocol protocol : values()) {
      if (protocol.start.matcher(text).lookingAt()) {
        return "it speaks " + protocol.title;
      }
    }
    return "it began with the bytes "
        + HexFormat.of().formatHex(first, 0, Math.min(first.length, MOST_SHOWN));
  }
}
