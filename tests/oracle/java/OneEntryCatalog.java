package org.apache.iceberg.rest;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.view.BaseMetastoreViewCatalog;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewMetadataParser;
import org.apache.iceberg.view.ViewOperations;

/**
 * One table or view, whatever its name. As in the library's own catalogs, a commit writes a file
 * and reads it back; they would retry for minutes if that failed.
 */
class OneEntryCatalog extends BaseMetastoreViewCatalog {
  /** The builder accepted a change, and the parser cannot write or read the result. */
  static class Unreadable extends RuntimeException {
    Unreadable(RuntimeException cause) {
      super(cause);
    }
  }

  private final FileIO io = new InMemoryFileIO();
  private final Map<String, Object> files =
      new LinkedHashMap<>(4, 1, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Object> eldest) {
          return size() > 3;
        }
      };
  private TableMetadata table;
  private ViewMetadata view;
  private String written;

  /** Returns the text as the library would write it, if it can. */
  String register(boolean isView, String file, String text) {
    if (isView) {
      ViewMetadata metadata = ViewMetadataParser.fromJson(file, text);
      files.put(file, metadata);
      try {
        return ViewMetadataParser.toJson(metadata);
      } catch (UnsupportedOperationException unknownRepresentation) {
        return text;
      }
    }
    TableMetadata metadata = TableMetadataParser.fromJson(file, text);
    files.put(file, metadata);
    return TableMetadataParser.toJson(metadata);
  }

  /** Makes a registered file the entry. Null empties the catalog. */
  void select(String file) {
    table = files.get(file) instanceof TableMetadata metadata ? metadata : null;
    view = files.get(file) instanceof ViewMetadata metadata ? metadata : null;
    written = null;
  }

  String written() {
    return written;
  }

  private <T> T store(Map<String, String> properties, Supplier<String> write, Supplier<T> read) {
    TableMetadataParser.getFileExtension(
        properties.getOrDefault(TableProperties.METADATA_COMPRESSION, "none"));
    try {
      written = write.get();
      return read.get();
    } catch (RuntimeException problem) {
      throw new Unreadable(problem);
    }
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier name) {
    return new TableOperations() {
      private TableMetadata current = table;

      public TableMetadata current() {
        return current;
      }

      public TableMetadata refresh() {
        return current;
      }

      public void commit(TableMetadata base, TableMetadata next) {
        current =
            store(
                next.properties(),
                () -> TableMetadataParser.toJson(next),
                () -> TableMetadataParser.fromJson("next", written));
      }

      public FileIO io() {
        return io;
      }

      public String metadataFileLocation(String fileName) {
        return fileName;
      }

      public LocationProvider locationProvider() {
        return LocationProviders.locationsFor(current.location(), current.properties());
      }
    };
  }

  @Override
  protected ViewOperations newViewOps(TableIdentifier name) {
    return new ViewOperations() {
      private ViewMetadata current = view;

      public ViewMetadata current() {
        return current;
      }

      public ViewMetadata refresh() {
        return current;
      }

      public void commit(ViewMetadata base, ViewMetadata next) {
        current =
            store(
                next.properties(),
                () -> ViewMetadataParser.toJson(next),
                () -> ViewMetadataParser.fromJson("next", written));
      }
    };
  }

  @Override
  public String name() {
    return "oracle";
  }

  @Override
  protected String defaultWarehouseLocation(TableIdentifier name) {
    return "unused";
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean dropTable(TableIdentifier name, boolean purge) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<TableIdentifier> listViews(Namespace namespace) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean dropView(TableIdentifier name) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void renameView(TableIdentifier from, TableIdentifier to) {
    throw new UnsupportedOperationException();
  }
}
