import java.io.File;
import java.util.Map;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.rest.RESTCatalog;

/** Reads and writes file:// locations without Hadoop. */
public class LocalFiles implements FileIO {
  private Map<String, String> properties = Map.of();

  static RESTCatalog catalog(String url, String warehouse, String token) {
    var catalog = new RESTCatalog();
    catalog.initialize(
        "serac",
        Map.of(
            "uri", url,
            "warehouse", warehouse,
            "header.Authorization", "Bearer " + token,
            "io-impl", LocalFiles.class.getName(),
            "rest-metrics-reporting-enabled", "false"));
    return catalog;
  }

  static File file(String location) {
    return new File(location.replaceFirst("^file:(//)?", ""));
  }

  @Override
  public void initialize(Map<String, String> newProperties) {
    properties = newProperties;
  }

  @Override
  public Map<String, String> properties() {
    return properties;
  }

  @Override
  public InputFile newInputFile(String location) {
    return Files.localInput(file(location));
  }

  /** The library's own output file would put a path without its scheme in the metadata. */
  @Override
  public OutputFile newOutputFile(String location) {
    OutputFile local = Files.localOutput(file(location));
    file(location).getParentFile().mkdirs();
    return new OutputFile() {
      @Override
      public PositionOutputStream create() {
        return local.create();
      }

      @Override
      public PositionOutputStream createOrOverwrite() {
        return local.createOrOverwrite();
      }

      @Override
      public String location() {
        return location;
      }

      @Override
      public InputFile toInputFile() {
        return local.toInputFile();
      }
    };
  }

  @Override
  public void deleteFile(String location) {
    file(location).delete();
  }
}
