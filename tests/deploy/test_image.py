import stat
import sys
from pathlib import Path

import pytest

from deploy.containers import serving
from deploy.tools import attempt, round_trip_as_admin, run
from support import ROOT, Client, scaled
from support.serac import serve_settings


def files_in(root):
    return {path: path.lstat() for path in root.rglob("*")}


def test_hadolint_accepts_the_dockerfiles():
    run(Path(sys.executable).parent / "hadolint", "--failure-threshold=style", *ROOT.glob("docker/**/Dockerfile"))


def test_it_is_small_and_holds_one_program(image):
    with image() as container:
        files = files_in(container.root)
        megabytes = sum(entry.st_size for entry in files.values() if stat.S_ISREG(entry.st_mode)) / 1e6
        print(f"The image holds {megabytes:.1f} MB")
        assert megabytes < 60
        assert [path.name for path in files if path.parent.name in ("bin", "sbin")] == ["serac"]
        assert "BEGIN CERTIFICATE" in (container.root / "etc/ssl/certs/ca-certificates.crt").read_text()


def test_its_user_can_write_nowhere(image):
    with image() as container:
        assert container.config["User"] == "65532:65532"
        for path, entry in files_in(container.root).items():
            assert (entry.st_uid, entry.st_mode & (0o022 | stat.S_ISUID | stat.S_ISGID)) == (0, 0), path


# A user that the platform chose, and None for the image's own, which the compose test also serves as.
@pytest.mark.parametrize("user", scaled(["1000650000:0"], ["1000650000:0", None]))
def test_it_serves_a_round_trip_and_reports_its_health(image, postgres, minio, user):
    # By name, because resolving one takes more of libc than an address does.
    settings = serve_settings(postgres.create_database().replace("127.0.0.1", "localhost"))
    with image() as container:
        container.user = user
        container.env = {f"SERAC_{name.upper()}": value for name, value in settings.items()}
        health_check = container.command(*container.config["Healthcheck"]["Test"][1:])
        assert attempt(*health_check).returncode == 1

        with serving(container.command(*container.entry()), f"http://{settings['health_listen']}"):
            token = settings["admin_token"]
            round_trip_as_admin(Client(f"http://{settings['listen']}", token), token, minio)
            run(*health_check)
