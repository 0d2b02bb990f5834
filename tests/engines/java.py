"""Java programs of our own. Each lies in a directory with a pom.xml that names the jars it needs."""

import subprocess
from pathlib import Path

from engines.programs import installed
from support import require_tool

# A test is too short to repay the optimising compiler.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m", "-XX:+UseSerialGC"]


def jdk_25():
    for release in Path("/usr/lib/jvm").glob("*/release"):
        if 'JAVA_VERSION="25' in release.read_text() and (release.parent / "bin/javac").exists():
            return release.parent
    return installed("conda-env", "openjdk=25.0.2") / "lib/jvm"


def jars(directory):
    """The jars of a directory's POM, as a class path. The first call on a machine downloads them."""
    require_tool("mvn", "run scripts/install-packages engines")
    return f"{installed('fetch-jars', directory / 'pom.xml')}/*"


def compile_java(directory, output, jdk=None, uses=None):
    """Compiles a directory's sources into `output`, and returns the start of a command that runs them.

    `uses` is another program's directory, whose jars and classes it shares.
    """
    libraries = jars(uses or directory)
    javac = require_tool(jdk / "bin/javac" if jdk else "javac", "run scripts/install-packages engines")
    subprocess.run(
        [
            javac,
            *(f"-J{flag}" for flag in QUICK_START),
            "-proc:none",
            "-cp",
            libraries,
            "-sourcepath",
            uses or directory,
            "-d",
            output,
            *directory.glob("*.java"),
        ],
        check=True,
    )
    return [javac.with_name("java"), "-cp", f"{output}:{libraries}"]
