import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/** A table that Java's library makes in Serac by random commits, and what each of its snapshots holds. */
class History {
  static final String MAIN = "main";
  static final String BRANCH = "audit";
  private static final String[] CODECS = {"uncompressed", "gzip", "snappy", "zstd"};

  record Contents(long snapshotId, List<Stored> data, List<Stored> deletes, List<Stored> appended) {}

  final Table table;
  final Values values;
  final List<Contents> snapshots = new ArrayList<>();
  final Map<String, Stored> files = new HashMap<>();

  private final Dice dice;
  private final Layout layout;
  private final FileMaker maker;

  /** Versions and codecs go by the table's number, so that any twelve tables in a row have each pair. */
  History(Catalog catalog, TableIdentifier name, int number, Dice dice) {
    int version = 1 + number % 3;
    String codec = CODECS[number % CODECS.length];
    this.dice = dice;
    values = new Values(dice);
    layout = new Layout(dice, values);
    table =
        layout.create(
            catalog,
            name,
            version,
            Map.of(
                "format-version", "" + version,
                "write.manifest.compression-codec", codec,
                "commit.manifest.min-count-to-merge", dice.oneOf("2", "4", "100")));
    maker = new FileMaker(table, dice, values);
    Tally.count("codecs", codec);
    Tally.count("versions", version);

    append(MAIN);
    advance(6 + dice.nextInt(7));
  }

  void advance(int steps) {
    for (int step = 0; step < steps; step++) {
      Tally.count("changes", change());
    }
  }

  /** Takes in a snapshot that another has added to main, with the files of its parent. */
  void catchUp() {
    Contents same = nextOn(MAIN);
    table.refresh();
    snapshots.add(new Contents(table.currentSnapshot().snapshotId(), same.data(), same.deletes(), List.of()));
  }

  Contents at(long snapshotId) {
    return snapshots.stream().filter(each -> each.snapshotId() == snapshotId).findAny().orElseThrow();
  }

  boolean predatesRowIds(Stored data) {
    return snapshots.stream()
        .anyMatch(each -> each.appended().contains(data) && table.snapshot(each.snapshotId()).firstRowId() == null);
  }

  private String change() {
    String branch = table.snapshot(BRANCH) != null && dice.oneIn(3) ? BRANCH : MAIN;
    int version = TableUtil.formatVersion(table);
    return switch (dice.nextInt(16)) {
      case 0, 1, 2 -> layout.changeSchema(table, version);
      case 3, 4 -> layout.changeSpec(table);
      case 5 -> overwrite(branch);
      case 6 -> table.snapshot(BRANCH) == null ? createBranch() : rewriteManifests();
      case 7 -> version < 3 ? upgrade(version + 1) : overwrite(branch);
      case 8, 9, 10, 11 -> version > 1 ? deleteRows(branch, version) : append(branch);
      case 12 -> rewriteManifests();
      default -> append(branch);
    };
  }

  private String createBranch() {
    table.manageSnapshots().createBranch(BRANCH).commit();
    append(BRANCH);
    return "branch";
  }

  private String upgrade(int version) {
    table.updateProperties().set("format-version", "" + version).commit();
    return "upgrade";
  }

  private Contents nextOn(String branch) {
    Snapshot head = table.snapshot(branch);
    Contents now = head == null ? new Contents(0, List.of(), List.of(), List.of()) : at(head.snapshotId());
    return new Contents(0, new ArrayList<>(now.data()), new ArrayList<>(now.deletes()), new ArrayList<>());
  }

  private void commit(SnapshotUpdate<?> update, String branch, Contents next) {
    if (!branch.equals(MAIN)) {
      update.toBranch(branch);
    }
    update.commit();
    snapshots.add(new Contents(table.snapshot(branch).snapshotId(), next.data(), next.deletes(), next.appended()));
    Stream.concat(next.data().stream(), next.deletes().stream()).forEach(stored -> files.put(stored.name(), stored));
  }

  private DataFile addData(Contents next) {
    Stored stored = maker.dataFile(!next.data().isEmpty() && dice.oneIn(3) ? dice.pick(next.data()) : null);
    next.data().add(stored);
    return (DataFile) stored.file();
  }

  private String append(String branch) {
    Contents next = nextOn(branch);
    int before = next.data().size();
    var append = dice.oneIn(3) ? table.newFastAppend() : table.newAppend();
    for (int count = 2 + dice.nextInt(7); count > 0; count--) {
      append.appendFile(addData(next));
    }
    next.appended().addAll(next.data().subList(before, next.data().size()));
    commit(append, branch, next);
    return "append";
  }

  /** Java cannot rewrite a manifest whose partitions have lost their source column. */
  private List<Stored> changeable(Contents contents) {
    return contents.data().stream().filter(maker::hasSources).toList();
  }

  private String overwrite(String branch) {
    Contents next = nextOn(branch);
    var overwrite = table.newOverwrite();
    List<Stored> chosen = dice.some(changeable(next), 2);
    for (Stored gone : chosen) {
      overwrite.deleteFile(maker.asListed(gone));
      next.data().removeIf(each -> each == gone);
    }
    commit(overwrite.addFile(addData(next)), branch, next);
    // Java's own pruning can keep it from finding a file that it was told to delete. It still drops the vector.
    Map<String, ContentFile<?>> listed = listedOn(branch);
    for (Stored gone : chosen) {
      next.deletes().removeIf(each -> isVectorOf(each, gone) && !listed.containsKey(each.name()));
    }
    chosen.stream().filter(stored -> listed.containsKey(stored.name())).forEach(next.data()::add);
    return "overwrite";
  }

  /** The data and delete files that a scan finds, by name. */
  private Map<String, ContentFile<?>> listedOn(String branch) {
    var listed = new HashMap<String, ContentFile<?>>();
    try (var tasks = table.newScan().useRef(branch).planFiles()) {
      for (var task : tasks) {
        listed.put(Stored.nameOf(task.file()), task.file());
        task.deletes().forEach(delete -> listed.put(Stored.nameOf(delete), delete));
      }
    } catch (IOException problem) {
      throw new UncheckedIOException(problem);
    }
    return listed;
  }

  private String rewriteManifests() {
    commit(table.rewriteManifests().clusterBy(file -> file.recordCount() % 2), MAIN, nextOn(MAIN));
    return "rewrite manifests";
  }

  /** A data file of the same commit is subject to its position deletes, but not to its equality deletes. */
  private String deleteRows(String branch, int version) {
    Contents next = nextOn(branch);
    List<Stored> older = List.copyOf(next.data());
    List<Stored> olderTargets = changeable(next);
    RowDelta delta = table.newRowDelta().validateFromSnapshot(table.snapshot(branch).snapshotId());
    var added = new ArrayList<Stored>();
    delta.addRows(addData(next));
    String puffin = maker.newPath("puffin");
    for (Stored target : dice.some(changeable(next), 4)) {
      if (olderTargets.stream().anyMatch(each -> each == target) && dice.nextBoolean()) {
        PartitionSpec global = table.specs().values().stream().filter(PartitionSpec::isUnpartitioned).findAny()
            .filter(spec -> dice.nextBoolean()).orElse(null);
        added.add(maker.equalityDeletes(target, global, older));
      } else if (version == 2) {
        added.add(maker.positionDeletes(dice.some(maker.inPartitionOf(target, next.data()), 3)));
      } else {
        added.add(replaceVector(delta, branch, next, target, puffin, 4 + 40L * added.size()));
      }
    }
    added.forEach(stored -> delta.addDeletes((DeleteFile) stored.file()));
    next.deletes().addAll(added);
    commit(delta, branch, next);
    return "delete rows";
  }

  private static boolean isVectorOf(Stored delete, Stored data) {
    var file = (DeleteFile) delete.file();
    return file.format() == FileFormat.PUFFIN && file.referencedDataFile().equals(data.file().location());
  }

  /** A vector takes over all earlier position deletes of its data file. */
  private Stored replaceVector(RowDelta delta, String branch, Contents next, Stored target, String puffin, long offset) {
    var victims = new HashSet<>(List.of(dice.pick(target.rows())));
    for (Stored earlier : List.copyOf(next.deletes())) {
      if (earlier.file().content() == FileContent.POSITION_DELETES) {
        target.rows().stream().filter(earlier.victims()::contains).forEach(victims::add);
      }
      if (isVectorOf(earlier, target)) {
        // As a scan gives it: Java's builder drops a partition of void fields, and then cannot find the file.
        delta.removeDeletes((DeleteFile) listedOn(branch).get(earlier.name()));
        next.deletes().removeIf(each -> each == earlier);
      }
    }
    return maker.deletionVector(target, victims, puffin, offset);
  }
}
