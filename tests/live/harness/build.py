"""Compiles the tests' own programs into build/, when their sources have changed."""
import fcntl
import shutil
import subprocess
import zlib

from .process import BUILD, CannotRun


def built(name, sources, command):
    """Returns build/tests/NAME, after running command(that path) if it is out of date."""
    target = BUILD / "tests" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{target}.stamp", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        state = repr([(source.name, zlib.crc32(source.read_bytes())) for source in sources])
        stamp.seek(0)
        if stamp.read() != state or not target.exists():
            words = command(target)
            if not shutil.which(words[0]):
                raise CannotRun(f"{words[0]} is missing: run scripts/setup")
            subprocess.run(words, check=True)
            stamp.truncate(0)
            stamp.write(state)
    return target


def c_program(source, *flags):
    return built(source.stem, [source], lambda target: [
        "cc", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-o", target, source, *flags])
