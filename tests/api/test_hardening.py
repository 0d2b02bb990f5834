"""What the binary is built with, and what the process gives up."""

import os
import pwd
import re
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import ROOT, Process, Serac, require_tool, serac_binary
from support.client import answers
from support.environment import child_environment
from support.metrics import Metrics
from support.serac import serve_settings


def readelf(file, *options):
    command = [require_tool("readelf", "install binutils"), "--wide", *options, file]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def assert_checks_its_buffers(file):
    symbols = readelf(file, "--syms")
    assert "__stack_chk_fail" in symbols
    assert "__vsnprintf_chk" in symbols


def test_the_binary_moves_and_its_tables_are_read_only():
    headers = readelf(serac_binary(), "--dynamic", "--segments")
    assert re.search(r"\(FLAGS_1\) .*NOW PIE", headers)
    assert "GNU_RELRO" in headers and "TEXTREL" not in headers
    assert re.search(r"GNU_STACK .* RW ", headers)


def test_the_binary_checks_its_buffers():
    if re.search(r"__[at]san_init|__gcov_init", readelf(serac_binary(), "--syms")):
        pytest.skip("An instrumented build has checks of its own")
    assert_checks_its_buffers(serac_binary())


@pytest.mark.parametrize(
    "flags", [["CFLAGS=-g"], ["CFLAGS=-O2 -Wp,-D_FORTIFY_SOURCE=3"], ["CPPFLAGS=-D_FORTIFY_SOURCE=3"]]
)
def test_a_packagers_flags_keep_the_checks(tmp_path, flags):
    target = tmp_path / "src/base/error.o"
    outer_make = dict.fromkeys(["MAKEFLAGS", "SANITIZE"], "") | {"CFLAGS": "-O2"}
    command = ["make", "CI=1", f"BUILD={tmp_path}", *flags, target]
    subprocess.run(command, cwd=ROOT, env=child_environment(**outer_make), check=True)
    assert_checks_its_buffers(target)


def test_it_can_gain_no_privileges(server):
    assert "NoNewPrivs:\t1" in Path(f"/proc/{server.pid}/status").read_text()


def test_descriptors_are_counted_from_within(database):
    with Serac.serve(database) as server:
        assert 5 < Metrics(server).total("process_open_fds") < 50


def test_a_crash_dumps_no_core_and_its_own_user_cannot_read_its_secrets(database):
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    settings = serve_settings(database)
    allowing_cores = ["prlimit", f"--core={resource.getrlimit(resource.RLIMIT_CORE)[1]}"]
    with tempfile.TemporaryDirectory(prefix="serac-crash-") as directory:
        os.chmod(directory, 0o777)
        command = [*allowing_cores, shutil.copy(serac_binary(), directory), "serve"]
        variables = {f"SERAC_{name.upper()}": value for name, value in settings.items()}
        server = Process(command, env=variables, user=user, cwd=directory)
        try:
            server.wait_for(lambda: answers(f"http://{settings['listen']}", "/readyz"), "Serac to be ready")
            assert "Max core file size 0 0 " in " ".join(Path(f"/proc/{server.pid}/limits").read_text().split())
            reader = Process(["cat", f"/proc/{server.pid}/environ"], env={"LC_ALL": "C"}, user=user)
            assert reader.wait() != 0 and "Permission denied" in reader.stderr()

            os.kill(server.pid, signal.SIGABRT)
            assert os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_KILLED
        finally:
            server.stop(signal.SIGKILL)
        assert os.listdir(directory) == [serac_binary().name]
