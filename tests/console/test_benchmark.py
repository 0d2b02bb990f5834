"""The console's benchmark still works."""

from bench import console


def test_it_times_pages_for_both_users(browser, postgres):
    times = console.measure(browser, postgres, console.SMOKE, only={"table snapshots", "jobs"})
    assert {name: len(sides) for name, sides in times.items()} == {"table snapshots": 2, "jobs": 1}
