"""A script: copy SOURCE to TARGET under a reader's lock, and keep the lock until stdin closes.

It runs as a process of its own because closing any descriptor of a file drops all of a process's
POSIX locks on it, those of the caller's open connections included.
"""

import fcntl
import shutil
import sys

_FICLONE = 0x40049409


def main(source: str, target: str) -> None:
    with open(source, "rb") as original:
        try:
            fcntl.lockf(original, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            print("busy", flush=True)
            return
        with open(target, "wb") as copy:
            try:
                fcntl.ioctl(copy, _FICLONE, original.fileno())
            except OSError:
                shutil.copyfileobj(original, copy, 1 << 22)
        print("copied", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        print(error.strerror, flush=True)
