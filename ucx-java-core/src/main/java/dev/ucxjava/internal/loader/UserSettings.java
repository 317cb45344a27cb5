package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the user has written for UCX outside the program: its files, then its variables. */
public final class UserSettings {
  private static final String FILE_NAME = "ucx.conf";
  private static final String FOLDER_VARIABLE = "UCX_CONFIG_DIR";

  private final SequencedSet<Path> files = new LinkedHashSet<>();
  private final Map<String, WrittenSetting> inForce = new TreeMap<>();
  private final List<IgnoredSetting> ignored = new ArrayList<>();

  UserSettings(UcxFolder folder, Map<String, String> environment) {
    findFiles(folder, environment);
    for (Path path : files) {
      ConfigFile file = new ConfigFile(path);
      file.settings.forEach(setting -> inForce.put(setting.name(), setting));
      ignored.addAll(file.ignored);
    }
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      String name = variable.getKey();
      if (name.startsWith("UCX_")
          && !name.equals(FOLDER_VARIABLE)
          && !name.equals(LibrarySearch.PATH_VARIABLE)) {
        inForce.put(name, new WrittenSetting(name, variable.getValue(), null));
      }
    }
  }

  /** The files that UCX reads. Each overrules those before it. */
  public List<Path> files() {
    return List.copyOf(files);
  }

  /** The last word on each name. */
  public Collection<WrittenSetting> all() {
    return Collections.unmodifiableCollection(inForce.values());
  }

  public @Nullable WrittenSetting named(String name) {
    return inForce.get(name);
  }

  /** The files and lines that UCX cannot read as settings. */
  public List<IgnoredSetting> unreadable() {
    return List.copyOf(ignored);
  }

  private void findFiles(UcxFolder folder, Map<String, String> environment) {
    // These two depend on the version and on how it was built.
    if (Files.exists(Path.of("/etc/ucx", FILE_NAME)) && mentions(folder, "\0/etc/ucx\0")) {
      addFileIn("/etc/ucx");
    }
    if (Files.exists(folder.path().resolve("../etc/" + FILE_NAME))
        && mentions(folder, "../etc/" + FILE_NAME)) {
      addFileIn(folder.path() + "/../etc");
    }
    addFileIn(folder.path() + "/../etc/ucx");
    addFileIn(environment.get("HOME"));
    String chosen = environment.getOrDefault(FOLDER_VARIABLE, "");
    if (!chosen.isEmpty() && !addFileIn(chosen)) {
      ignored.add(
          new IgnoredSetting(
              "the variable " + FOLDER_VARIABLE, chosen + " is no folder with a " + FILE_NAME));
    }
    addFileIn(".");
  }

  /** Returns whether there is one. */
  private boolean addFileIn(@Nullable String folder) {
    try {
      if (folder == null || !Files.isRegularFile(Path.of(folder, FILE_NAME))) {
        return false;
      }
      files.addLast(Path.of(folder).toRealPath().resolve(FILE_NAME));
      return true;
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }

  private static boolean mentions(UcxFolder folder, String text) {
    try {
      return Files.readString(folder.libucs(), ISO_8859_1).contains(text);
    } catch (IOException e) {
      return false; // Loading reports it.
    }
  }
}
