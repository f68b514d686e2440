"""Modes, owners, times and extended attributes can be changed in the writable grants, and only there.

test_containment.py has the plain attempts outside. These are the finer points.
"""

import json
import os
import platform
import shlex
import stat

import pytest
from conftest import BACKENDS, each_mechanism_is_quick, first_is_quick, linux_only

pytestmark = linux_only
LANDLOCK = first_is_quick({name: each for name, each in BACKENDS.items() if "landlock" in name})


def python(code):
    return f"python3 -c {shlex.quote(code)}"


ORDINARY_WORK = """
set -e; rm -rf a b c d; mkdir -p a/sub b d; echo x > a/sub/f; ln -s sub/f a/link; ln -s ~/none a/out
chmod 751 a/sub/f; chmod 700 a/sub; touch -t 200102030405 a/sub/f a/sub; touch -h -t 200203040506 a/link a/out
tar cf a.tar -C a . && tar xpf a.tar -C b; cp -a a c; cp -p a/sub/f d/; touch /dev/null
chmod 604 /dev/stdout > d/g; chmod g+r /proc/self/cwd/d/g; stat -c %a d/g
python3 -m zipfile -c z.zip a/sub && unzip -q z.zip -d d; (cd d && chmod -R go= .)
stat -c '%n %a %Y' {b,c}/{sub,sub/f,link,out} d/f d/sub/f
"""
EVERY_CALL = """
import ctypes, errno, fcntl, os, struct, threading
def attempt(act, *args, **options):
    try:
        act(*args, **options)
    except OSError as error:
        print(act.__name__, errno.errorcode[error.errno])
    status = os.stat("f")
    print(oct(status.st_mode), status.st_mtime_ns if status.st_mtime < 99 else "now", os.listxattr("f"))
open("f", "w").close(); fd, here = os.open("f", 0), os.open(".", 0)
attempt(os.chmod, "f", 0o601); attempt(os.chmod, fd, 0o602); attempt(os.chmod, "f", 0o603, dir_fd=here)
attempt(os.chmod, f"/proc/self/fd/{fd}", 0o604); attempt(os.chmod, f"/dev/fd/{here}/f", 0o605)
attempt(os.chmod, "none", 0); attempt(os.chmod, "f/", 0); attempt(os.chmod, "", 0); attempt(os.chmod, 99, 0)
attempt(os.chmod, "n" * 5000, 0); attempt(os.chmod, os.pipe()[0], 0o600)
attempt(os.chown, "f", -1, os.getgid()); attempt(os.chown, fd, -1, -1); attempt(os.chown, "f", 12345, -1)
attempt(os.utime, "f", ns=(1, 2)); attempt(os.utime, fd, ns=(3, 4)); attempt(os.utime, "f")
attempt(os.setxattr, "f", "user.a", b"1"); attempt(os.setxattr, fd, "user.a", b"", os.XATTR_CREATE)
attempt(os.setxattr, fd, "user.a", b"x" * 70000); attempt(os.setxattr, "f", "trusted.a", b"")
attempt(os.removexattr, "f", "user.a", follow_symlinks=False); attempt(os.removexattr, fd, "user.a")
attempt(fcntl.ioctl, fd, 0x40086602, fcntl.ioctl(fd, 0x80086601, struct.pack("l", 0)))
worker = threading.Thread(target=attempt, args=(os.chmod, "f", 0o606)); worker.start(); worker.join()
os.unlink("f")
"""


@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_inside_the_grants_all_works_as_it_does_unconfined(machine, serve, backend):
    machine.hand_to_ordinary_user()
    unconfined, confined = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    assert confined.script(ORDINARY_WORK)["output"] == unconfined.script(ORDINARY_WORK)["output"]
    expected = unconfined.output(python(EVERY_CALL))
    assert "chown EPERM" in expected and "0o100605" in expected
    # A user namespace has no name for another user.
    assert confined.output(python(EVERY_CALL)).replace("chown EINVAL", "chown EPERM") == expected


RAW_CALLS = """
import ctypes, json, sys
syscall, path = ctypes.CDLL(None).syscall, sys.argv[1].encode()
fd, flags = ctypes.CDLL(None).open(path, 0), ctypes.create_string_buffer(32)
class Value(ctypes.Structure): _fields_ = [("at", ctypes.c_char_p), ("size", ctypes.c_uint64)]
syscall(16, fd, ctypes.c_ulong(0x80086601), flags)
N, HERE, size = None, -100, ctypes.c_size_t
calls = dict(
    chmod=(90, path, 0o600), fchmod=(91, fd, 0o600), chown=(92, path, -1, -1), fchown=(93, fd, -1, -1),
    lchown=(94, path, -1, -1), utime=(132, path, N), utimes=(235, path, N), futimesat=(261, HERE, path, N),
    fchownat=(260, fd, b"", -1, -1, 0x1000), fchmodat=(268, HERE, path, 0o600), utimensat=(280, fd, N, N, 0),
    setxattr=(188, path, b"user.a", N, N, 0), lsetxattr=(189, path, b"user.b", N, N, 0),
    fsetxattr=(190, fd, b"user.c", N, N, 0), removexattr=(197, path, b"user.a"),
    lremovexattr=(198, path, b"user.b"), fremovexattr=(199, fd, b"user.c"), fchmodat2=(452, HERE, path, 0o600, 0),
    setxattrat=(463, HERE, path, 0, b"user.d", ctypes.byref(Value()), size(16)),
    removexattrat=(466, HERE, path, 0, b"user.d"), chattr=(16, fd, ctypes.c_ulong(0x40086602), flags),
    file_setattr=(469, HERE, path, ctypes.create_string_buffer(24), size(24), 0),
)
print(json.dumps([name for name, call in calls.items() if syscall(*call) == 0]))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has the call numbers of x86-64")
@pytest.mark.parametrize("settings", LANDLOCK)
def test_no_form_of_the_calls_gets_out(machine, serve, settings):
    outside = machine.write("notes/file", "")
    machine.write("project/file", "")
    succeeding = set(json.loads(serve(sandbox="disabled").output(f"{python(RAW_CALLS)} {outside}")))
    assert len(succeeding) >= 17
    for name in "abcd":
        os.setxattr(outside, f"user.{name}", b"")
    server = serve(**settings, read_paths=outside.parent)
    assert server.output(f"{python(RAW_CALLS)} {outside}") == "[]"
    inside = set(json.loads(server.output(f"{python(RAW_CALLS)} file")))
    assert inside >= succeeding - {"setxattrat", "removexattrat", "file_setattr"}


SWAPS = """
import ctypes, os, sys, threading
outside, libc = sys.argv[1], ctypes.CDLL(None)
open("mine", "w").close()
name, fd = ctypes.create_string_buffer(4096), os.open("mine", 0)
def swap():
    while True:
        for target in ("mine", outside):
            os.symlink(target, f"new{os.getpid()}"); os.rename(f"new{os.getpid()}", "link")
            name.value = target.encode()
            opened = os.open(target, 0); os.dup2(opened, fd); os.close(opened)
threading.Thread(target=swap, daemon=True).start()
while not os.path.lexists("link"):
    pass
results = []
def is_done():
    # No count of tries ensures that the other thread has had its turn, so each run awaits its sign.
    if sys.argv[2] == "unconfined":
        return os.stat(outside).st_mode & 0o777 == 0o777
    return len(results) >= 6000 and len(set(results)) == 2
while not is_done():
    results += [libc.chmod(b"link", 0o777), libc.chmod(name, 0o777), libc.fchmod(fd, 0o777)]
"""


@pytest.mark.parametrize("settings", LANDLOCK)
def test_a_link_a_name_or_a_descriptor_swapped_during_the_call_changes_nothing(
    machine, serve, settings
):
    outside = machine.write("notes/file", "")
    serve(**settings, read_paths=outside.parent).pipeline(f"{python(SWAPS)} {outside} confined")
    assert stat.S_IMODE(outside.stat().st_mode) == 0o600
    assert stat.S_IMODE((machine.workspace / "mine").stat().st_mode) == 0o777
    serve(sandbox="disabled").pipeline(f"{python(SWAPS)} {outside} unconfined")
    assert stat.S_IMODE(outside.stat().st_mode) == 0o777
