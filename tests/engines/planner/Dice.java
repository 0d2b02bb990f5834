import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** Seeded choices. */
class Dice extends Random {
  /** Neighbouring seeds would otherwise begin alike. */
  Dice(long seed) {
    super(new SplittableRandom(seed).nextLong());
  }

  boolean oneIn(int odds) {
    return nextInt(odds) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(nextInt(choices.size()));
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[nextInt(choices.length)];
  }

  /** From one to `most` of them, or none if there are none. */
  <T> List<T> some(Collection<T> choices, int most) {
    var left = new ArrayList<>(choices);
    var taken = new ArrayList<T>();
    for (int count = 1 + nextInt(most); count > 0 && !left.isEmpty(); count--) {
      taken.add(left.remove(nextInt(left.size())));
    }
    return taken;
  }
}
