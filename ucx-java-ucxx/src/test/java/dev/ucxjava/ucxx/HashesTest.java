package dev.ucxjava.ucxx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Tags;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HashesTest {
  private static final long BASE = WirePeer.MESSAGES;

  @Test
  void theVectorsOfHash64bits() {
    assertThat(Hashes.ofUnsigned(0)).isEqualTo(0x22dd0956b1627f9fL);
    assertThat(Hashes.ofUnsigned(1)).isEqualTo(0xe744faf73c5747fdL);
    assertThat(Hashes.ofUnsigned(BASE)).isEqualTo(0x94c80858a2f6b4f4L);
    assertThat(Hashes.ofUnsigned(1, 2)).isEqualTo(0x90cdbfffd8597befL);
    assertThat(Hashes.ofUnsigned(BASE, 42)).isEqualTo(0xbfb1301a9435923fL);
    assertThat(PythonTag.of(-2).onWire(1)).isEqualTo(0xbdcef29a3324ec0bL);
  }

  @Test
  void tagsThatPythonCannotTellApartAreEqual() {
    assertThat(PythonTag.of(-1)).isEqualTo(PythonTag.of(-2)).hasSameHashCodeAs(PythonTag.of(-2));
    assertThat(PythonTag.of((1L << 61) - 1)).isEqualTo(PythonTag.of(0));
    assertThat(PythonTag.of(0)).isNotEqualTo(PythonTag.NONE).isNotEqualTo(PythonTag.forced(0));
  }

  @Test
  void integerTagsAreThoseOfARealPython() {
    long[] tags = {
      0,
      1,
      -1,
      -2,
      Tags.MAX_MANAGED,
      (1L << 61) - 1,
      1L << 61,
      -(1L << 61),
      Long.MAX_VALUE,
      Long.MIN_VALUE
    };
    String program =
        """
        import hashlib
        for tag in %s:
            print(int(hashlib.sha1(repr((%s, hash(tag))).encode()).hexdigest()[:16], 16))
        """
            .formatted(Arrays.toString(tags), Long.toUnsignedString(BASE));

    assertThat(python(program).map(Long::parseUnsignedLong))
        .containsExactlyElementsOf(
            LongStream.of(tags).mapToObj(tag -> PythonTag.of(tag).onWire(BASE)).toList());
  }

  @Test
  void theManualsFunctionEqualsTagsOf() throws IOException {
    String function =
        Pattern.compile("```python\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../docs/python.md")))
            .results()
            .map(match -> match.group(1))
            .filter(code -> code.contains("def tag_of"))
            .findFirst()
            .orElseThrow();
    List<String> names = List.of("", "a", "greeting", "größe", "表😀", "x".repeat(1000));
    String calls =
        names.stream()
            .map(name -> HexFormat.of().formatHex(name.getBytes(UTF_8)))
            .map("print(tag_of(bytes.fromhex('%s').decode()))\n"::formatted)
            .collect(Collectors.joining());

    assertThat(python(function + calls).map(Long::parseLong))
        .containsExactlyElementsOf(names.stream().map(Tags::of).toList());
  }

  private static Stream<String> python(String program) {
    return ChildProcess.command(Prerequisites.program("python3"), "-I", "-c", program)
        .run()
        .lines();
  }
}
