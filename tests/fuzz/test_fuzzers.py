"""Runs each libFuzzer target. The long form goes on from the corpus that it built before."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from fuzz.seeds import MAX_INPUT_BYTES, TARGETS, write_dictionary, write_seeds
from support import LONG, require_tool, scaled
from support.environment import child_environment

LONG_SECONDS = 15 * 60
NEW_INPUTS = 400


@pytest.fixture(scope="module")
def fuzzer():
    return require_tool(os.environ.get("SERAC_FUZZER", "build/fuzz/fuzzer"), "run make test-fuzz")


@pytest.mark.timeout(2 * LONG_SECONDS)
@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_a_property(fuzzer, target, tmp_path):
    corpus = (fuzzer.parent if LONG else tmp_path) / "corpus" / target
    findings = Path(fuzzer.parent, "findings")
    findings.mkdir(exist_ok=True)
    write_seeds(target, corpus)
    write_dictionary(target, tmp_path / "words")

    runs = len(list(corpus.iterdir())) + NEW_INPUTS
    command = [
        *(fuzzer, corpus, f"-dict={tmp_path / 'words'}", f"-artifact_prefix={findings}/{target}-"),
        *(f"-max_len={MAX_INPUT_BYTES}", "-timeout=0", "-report_slow_units=100000", "-print_final_stats=1"),
        *("-print_funcs=0", *scaled([f"-runs={runs}", "-seed=1"], [f"-max_total_time={LONG_SECONDS}"])),
    ]
    result = subprocess.run(
        command,
        env=child_environment(SERAC_FUZZ=target),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )

    assert result.returncode == 0, result.stderr[-12000:]
    executions, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", result.stderr).groups()
    accepted = int(re.search(r"stat::accepted: (\d+)", result.stderr)[1])
    print(f"{target}: {executions} executions, {accepted} accepted, {edges} edges")
    assert accepted, "No input reached the properties of what Serac accepts"
