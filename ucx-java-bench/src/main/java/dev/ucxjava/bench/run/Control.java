package dev.ucxjava.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Optional;

/**
 * The TCP connection on which a player is told what to do, silent during a run. Each message is a
 * line: a verb, a space and a JSON value.
 */
final class Control implements AutoCloseable {
  /** The first verb that a player sends. Its value changes whenever the messages do. */
  static final String GREETING = "ucx-java-bench";

  static final int VERSION = 3;
  static final String DONE = "done";
  static final String FAILED = "failed";

  private static final int LONGEST_LINE = 64 << 10;
  private static final Gson JSON = new Gson();

  /** What a player can be told: the methods of {@link Player}. */
  enum Order {
    OPEN,
    CONNECT,
    PREPARE,
    RUN,
    SETTLE,
    CHECK
  }

  record Message(String verb, String json) {
    <T> T value(Class<T> type) throws IOException {
      try {
        T value = JSON.fromJson(json, type);
        if (value != null) {
          return value;
        }
      } catch (JsonParseException e) {
        throw new IOException(NOT_BENCH, e);
      }
      throw new IOException(NOT_BENCH);
    }
  }

  static final String NOT_BENCH = "the peer is not this version of ucx-java bench";

  private final Socket socket;
  private final InputStream input;

  Control(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    input = new BufferedInputStream(socket.getInputStream());
  }

  void send(String verb, Object value) throws IOException {
    socket.getOutputStream().write((verb + " " + JSON.toJson(value) + "\n").getBytes(UTF_8));
  }

  /** The next message, or empty once the peer has closed. */
  Optional<Message> receive() throws IOException {
    var line = new ByteArrayOutputStream();
    for (int next = input.read(); next >= 0; next = input.read()) {
      if (next == '\n' || line.size() > LONGEST_LINE) {
        String[] parts = line.toString(UTF_8).split(" ", 2);
        if (next != '\n' || parts.length < 2) {
          throw new IOException(NOT_BENCH);
        }
        return Optional.of(new Message(parts[0], parts[1]));
      }
      line.write(next);
    }
    return Optional.empty();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
