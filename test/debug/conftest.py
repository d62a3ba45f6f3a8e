"""The debug device, and kernels that come with their own repair."""

import importlib.util
import itertools
import textwrap

import pytest

import kern

_numbers = itertools.count()


class Suspect:
    """A kernel whose parameters are `a`, `b` and the compile-time flag `fix`. With the flag it must be faultless.

    `a` and `b` are 256 zeros of `i32`. In a group kernel `t` is the thread, `g` its global id and `s` 64 shared items.
    """

    def __init__(self, folder, body, launch):
        lines = ["import kern", "from kern import f32, i32, i64, u8, u16"]
        if isinstance(launch, tuple):
            lines += ["@kern.group_kernel", "def suspect(a, b, fix: kern.Const):"]
            lines += ["    t, g = kern.thread_id(), kern.global_id()", "    s = kern.shared(64, i32)"]
        else:
            lines += ["@kern.kernel", "def suspect(i, a, b, fix: kern.Const):"]
        self.lines = lines + textwrap.indent(textwrap.dedent(body), "    ").splitlines()
        self.path = folder / f"suspect{next(_numbers)}.py"
        self.path.write_text("\n".join(self.lines) + "\n", encoding="utf-8")
        spec = importlib.util.spec_from_file_location(self.path.stem, self.path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.launch = module.suspect[launch]

    def place(self, tag):
        (number,) = (n for n, line in enumerate(self.lines, 1) if line.endswith(f"# {tag}"))
        return f'{self.path.name}", line {number}\n'

    def run(self, fix):
        a, b = (kern.device().zeros(256, kern.i32) for _ in range(2))
        self.launch(a, b, fix)
        return a.numpy()

    def report(self):
        """What is said of the faulty form. It must name each line that ends with `# first` or `# second`."""
        self.run(True)
        with pytest.raises(kern.KernelError) as caught:
            self.run(False)
        said = str(caught.value)
        for tag in ("first", "second"):
            assert not any(line.endswith(f"# {tag}") for line in self.lines) or self.place(tag) in said, said
        return said


@pytest.fixture(autouse=True)
def debug(monkeypatch):
    monkeypatch.delenv("KERN_DEBUG_SEED", raising=False)
    with kern.device("debug") as device:
        yield device
        device.synchronize()


@pytest.fixture
def suspect(tmp_path):
    """suspect(body, launch), where `launch` is an extent, or groups and their size."""
    return lambda body, launch=(2, 64): Suspect(tmp_path, body, launch)


@pytest.fixture
def seeds(monkeypatch):
    """`for seed in seeds(count)` runs its body under that many schedules."""

    def each(count):
        for seed in range(count):
            monkeypatch.setenv("KERN_DEBUG_SEED", str(seed))
            yield seed

    return each
