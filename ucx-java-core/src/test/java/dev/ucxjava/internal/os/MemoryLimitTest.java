package dev.ucxjava.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryLimitTest {
  @TempDir private Path root;

  @ParameterizedTest
  @CsvSource({
    "0::/a/b, a/b/memory.max, max, 8192",
    "0::/a/b, a/memory.max, 5000, 5000",
    "0::/seen/from/outside, memory.max, 4000, 4000",
    "4:memory:/a, memory/a/memory.limit_in_bytes, 3000, 3000",
    "4:memory:/a, memory/a/memory.limit_in_bytes, 9223372036854771712, 8192",
    "4:cpu:/a, a/memory.max, 1, 8192"
  })
  void theLowestLimitCounts(String group, String file, String value, long expected)
      throws IOException {
    write("proc/meminfo", "MemTotal:       8 kB");
    write("proc/self/cgroup", group);
    write("groups/" + file, value);
    assertThat(MemoryLimit.of(root.resolve("proc"), root.resolve("groups"))).isEqualTo(expected);
  }

  private void write(String name, String line) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), line + "\n");
  }
}
