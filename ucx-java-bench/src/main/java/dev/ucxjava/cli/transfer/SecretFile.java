package dev.ucxjava.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.ucxjava.Worker;
import dev.ucxjava.cli.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --secret-file}. The secret is never an argument, which every user of a host can read. */
public final class SecretFile {
  private static final int LARGEST = 4096;
  private static final String NOT_TEXT = "is not UTF-8 text; make one with: openssl rand -hex 32";

  @Option(
      names = "--secret-file",
      paramLabel = "FILE",
      description = "Connect only with peers that have the same text in theirs.")
  private @Nullable Path file;

  /** Kept, since a pipe can be read only once. */
  private byte @Nullable [] secret;

  boolean isGiven() {
    return file != null;
  }

  /** Reads the file, so that a bad one ends the command before it has started anything. */
  public void validate() {
    if (file != null && secret == null) {
      secret = read(file);
    }
  }

  public Worker.Builder applyTo(Worker.Builder builder) {
    validate();
    return secret == null ? builder : builder.secret(secret);
  }

  /** The option for a child process, which reads the file for itself. */
  public List<String> arguments() {
    if (file == null) {
      return List.of();
    }
    if (!Files.isRegularFile(file)) {
      throw refusal(file, "is no regular file, and this command's other processes must read it");
    }
    try {
      return List.of("--secret-file=" + file.toRealPath());
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  /** The text, without what an editor adds: a byte-order mark, CRs, and white space around it. */
  static byte[] read(Path file) {
    String text = textOf(file).replaceFirst("^\uFEFF", "").strip().lines().collect(joining("\n"));
    if (text.isEmpty()) {
      throw refusal(file, "is empty");
    }
    // UTF-16 without its byte-order mark passes for UTF-8.
    if (text.indexOf(0) >= 0) {
      throw refusal(file, NOT_TEXT);
    }
    return text.getBytes(UTF_8);
  }

  private static String textOf(Path file) {
    if (Files.isDirectory(file)) {
      throw refusal(file, "is a directory");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(LARGEST + 1);
      if (bytes.length > LARGEST) {
        throw refusal(file, "has more than " + LARGEST + " bytes");
      }
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw refusal(file, NOT_TEXT);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private static Failure refusal(Path file, String cause) {
    return Failure.wrongUsage("--secret-file " + file + " " + cause);
  }

  private static Failure unreadable(IOException cause) {
    return Failure.wrongUsage("--secret-file " + Failure.of(cause).getMessage());
  }
}
