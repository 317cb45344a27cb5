package dev.ucxjava.bench.report;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;

/** The forms in which results are written. */
public enum Format {
  TABLE,
  JSON,
  CSV;

  /** Raised when a JSON field is removed or changes its meaning. */
  private static final int JSON_VERSION = 1;

  /** Results. Their JSON is that of the record which holds them. */
  public interface Report {
    String text();

    /** One line for each figure, unrounded. */
    Table figures();
  }

  public String render(Report report) {
    return switch (this) {
      case TABLE -> report.text();
      case JSON -> json(report);
      case CSV -> report.figures().csv();
    };
  }

  private static String json(Report report) {
    var gson =
        new GsonBuilder()
            .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
            .setPrettyPrinting()
            .disableHtmlEscaping()
            .create();
    JsonObject versioned = new JsonObject();
    versioned.addProperty("format_version", JSON_VERSION);
    gson.toJsonTree(report).getAsJsonObject().asMap().forEach(versioned::add);
    return gson.toJson(versioned) + "\n";
  }
}
