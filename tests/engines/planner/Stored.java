import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;

/**
 * A file that exists only as a manifest's entry, with the rows that it would hold. A delete file's rows are its
 * keys, and its victims are the rows that it deletes.
 */
record Stored(ContentFile<?> file, List<Stored.Row> rows, Set<Stored.Row> victims) {
  /** Values by column id. Two rows are never the same row. */
  static class Row {
    final Map<Integer, Object> values;

    Row(Map<Integer, Object> values) {
      this.values = values;
    }

    @Override
    public String toString() {
      return values.toString();
    }
  }

  /** One Puffin file holds several deletion vectors. */
  static String nameOf(ContentFile<?> file) {
    String name = file.location().substring(file.location().lastIndexOf('/') + 1);
    return file instanceof DeleteFile delete && delete.contentOffset() != null
        ? name + "@" + delete.contentOffset()
        : name;
  }

  String name() {
    return nameOf(file);
  }

  Stream<Object> column(int id) {
    return rows.stream().map(row -> row.values.get(id));
  }
}
