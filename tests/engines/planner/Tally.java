import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** What the run covered and found, for the test to judge. */
class Tally {
  static final Map<String, Map<String, Integer>> COUNTS = new ConcurrentSkipListMap<>();

  static void count(String group, Object name) {
    COUNTS.computeIfAbsent(group, key -> new ConcurrentSkipListMap<>()).merge(name.toString(), 1, Integer::sum);
  }
}
