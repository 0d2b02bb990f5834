import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Makes the maintenance benchmark's tables, db.stream and db.large, with an empty file for each data file.
 * Arguments: Serac's URL, the warehouse, a token, and then the days and the stores of each table.
 */
public class MakeTables {
  private static final int FILES_PER_PARTITION = 10;
  private static final int LINKS_PER_FILE = 50_000;

  private Path linked;
  private int links;

  public static void main(String[] arguments) throws IOException {
    var program = new MakeTables();
    int[] sizes = IntStream.range(3, 7).map(i -> Integer.parseInt(arguments[i])).toArray();
    try (var catalog = LocalFiles.catalog(arguments[0], arguments[1], arguments[2])) {
      var stream = new Orders(sizes[0], sizes[1], FILES_PER_PARTITION, sizes[1]);
      program.stream(stream, stream.createEmpty(catalog, TableIdentifier.of("db", "stream")));

      var large = new Orders(sizes[2], sizes[3], FILES_PER_PARTITION, sizes[3] * FILES_PER_PARTITION * 10);
      try (var tasks = large.create(catalog, TableIdentifier.of("db", "large")).newScan().planFiles()) {
        tasks.forEach(task -> program.touch(task.file()));
      }
    }
  }

  /** Each snapshot adds a file for every store. The last of a day also deletes the files of the first. */
  private void stream(Orders orders, Table table) {
    table.updateProperties().set("commit.manifest-merge.enabled", "false").commit();
    Transaction transaction = table.newTransaction();
    for (int day = 0; day < orders.days(); day++) {
      List<DataFile> first = null;
      for (int part = 0; part < FILES_PER_PARTITION; part++) {
        var job = orders.new Job(table, day * FILES_PER_PARTITION + part);
        var files = new ArrayList<DataFile>();
        for (int store = 0; store < orders.stores(); store++) {
          files.add(job.describe((day * orders.stores() + store) * FILES_PER_PARTITION + part));
        }
        files.forEach(this::touch);
        first = part == 0 ? files : first;
        if (part + 1 < FILES_PER_PARTITION) {
          var append = transaction.newFastAppend();
          files.forEach(append::appendFile);
          append.commit();
        } else {
          var overwrite = transaction.newOverwrite();
          first.forEach(overwrite::deleteFile);
          files.forEach(overwrite::addFile);
          overwrite.commit();
        }
      }
    }
    transaction.commitTransaction();
  }

  /** Hard links are quicker to make than files. They are old, so that none is spared for its age. */
  private void touch(DataFile file) {
    Path path = LocalFiles.file(file.location()).toPath();
    try {
      if (!Files.isDirectory(path.getParent())) {
        Files.createDirectories(path.getParent());
      }
      if (links++ % LINKS_PER_FILE == 0) {
        linked = Files.setLastModifiedTime(Files.createFile(path), FileTime.fromMillis(1_000_000_000_000L));
      } else {
        Files.createLink(path, linked);
      }
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
  }
}
