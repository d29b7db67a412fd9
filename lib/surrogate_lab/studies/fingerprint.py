"""What a simulator is made of, so that a later call can say whether it has changed, and where.

Functions count by their code, installed packages by name, and all else by what pickle would save
of it. What pickle cannot save is listed as unknown, and never assumed to be the same.
"""

import copyreg
import dis
import hashlib
import importlib.metadata
import importlib.util
import io
import os
import pickle
import random
import sys
import sysconfig
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.machinery import SourceFileLoader
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

PLAIN = type(None), bool, int, float, complex, str, bytes, range, type(...)
MERGED = tuple, frozenset, CodeType, np.generic  # Python may store two equal ones as one object
# A generator changes with every draw, and a lock holds nothing. Nor does a file open for writing.
IGNORED = (
    *(np.random.Generator, np.random.RandomState, random.Random),
    *(type(threading.Lock()), type(threading.RLock())),
)
# Instructions that depend on the layout, or on whether an import stood in the same notebook cell.
FILLERS = {"NOP", "PUSH_NULL", "EXTENDED_ARG"}


class Fingerprint:
    """`parts` has a hash for each function and variable that f uses, and `label` one for all."""

    def __init__(self, f: object) -> None:
        self.unknown: list[str] = []  # the parts that cannot be compared
        self.variables: dict[tuple[str, str], Any] = {}  # plain values, by module and name
        self.imported: dict[str, set[str]] = defaultdict(set)  # hashes of its modules' functions
        self._hashes: dict[str, Any] = defaultdict(hashlib.sha256)
        self._seen: dict[int, tuple[str, object]] = {}
        self._counts: Counter[str] = Counter()
        self._add("simulator", f)
        self.parts = {name: digest.hexdigest()[:12] for name, digest in self._hashes.items()}
        whole = ascii(sorted(self.parts.items())).encode()
        self.label = "hash " + hashlib.sha256(whole).hexdigest()[:12]

    def changes(self, parts: dict[str, str]) -> list[str]:
        """The names of the parts that differ from those of another fingerprint."""
        return [name for name in self.parts | parts if self.parts.get(name) != parts.get(name)]

    def _add(self, name: str, value: Any) -> None:
        """Feed `value`, and all that it holds, to the hash of the part called `name`."""
        digest = self._hashes[name]
        if type(value) in PLAIN:
            text = b"%d:%b" % (len(value), value) if type(value) is bytes else b"%a," % (value,)
            digest.update(text)
            return
        if id(value) in self._seen:  # a second mention says which object it means
            digest.update(self._seen[id(value)][0].encode())
            return
        if not isinstance(value, MERGED):
            self._counts[name] += 1
            # The value is kept alive, so that no other object takes its id.
            self._seen[id(value)] = f"<{name} {self._counts[name]}>", value
        digest.update(b"%a(" % type(value).__name__)
        try:
            for part in self._contents(name, value):
                self._add(name, part)
        except Exception:
            self.unknown.append(f"{name} ({type(value).__name__})")
        digest.update(b")")

    def _contents(self, name: str, value: Any) -> Any:
        """What decides how `value` behaves. Whatever has a name of its own is added under it."""
        if isinstance(value, IGNORED) or (isinstance(value, io.IOBase) and not value.readable()):
            return []
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, MappingProxyType):
            return value.items()
        if type(value) in (set, frozenset):
            members = [Fingerprint(member) for member in value]
            self.unknown += [name for member in members if member.unknown]
            return sorted(member.label for member in members)
        if isinstance(value, CodeType):
            return _instructions(value)
        if isinstance(value, FunctionType):
            return self._function(name, value)
        if isinstance(value, MethodType | staticmethod | classmethod):
            return [value.__func__, getattr(value, "__self__", None)]
        if isinstance(value, property):
            return [method for method in (value.fget, value.fset, value.fdel) if method]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, ModuleType | type):
            return self._namespace(value)
        return self._state(name, value)

    def _function(self, name: str, f: FunctionType) -> list[Any]:
        code, cells = f.__code__, {}
        for variable, cell in zip(code.co_freevars, f.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                cells[variable] = cell.cell_contents
        given = [f.__defaults__, f.__kwdefaults__, vars(f)]
        if not _is_own(f.__globals__):  # it may still wrap a function or a value of the user's
            by_name = [f.__module__, f.__qualname__]
            return by_name if _is_library(f) else [code.co_qualname, cells, given]
        self._add(f"the code of {name}", code)
        if type(f.__globals__.get("__loader__")) is SourceFileLoader:
            self.imported[f"{f.__module__}.{code.co_qualname}"].add(Fingerprint(code).label)
        for variable, value in cells.items():
            self._add(variable, value)
        for path in _globals_read(code):
            self._add_global(f.__globals__, path)
        for module in _imports(code, f.__globals__.get("__package__")):
            self._add(module, importlib.import_module(module))
        return given

    def _add_global(self, space: dict[str, Any], path: list[str]) -> None:
        """Of one of the user's modules, `helper.g` reads only g."""
        name, *attributes = path
        if name not in space:
            if name in ("eval", "exec", "globals"):
                self.unknown.append(f"what {name}() reads")
            return
        value = space[name]
        is_own_module = isinstance(value, ModuleType) and _is_own(vars(value))
        if is_own_module and attributes and attributes[0] in vars(value):
            self._add_global(vars(value), attributes)
            return
        self._add(name, value)
        module = space.get("__name__", "__main__")
        if module != "__main__" and _is_plain(value):
            self.variables[module, name] = value

    def _namespace(self, value: ModuleType | type) -> list[Any]:
        """A class, or a module that is used as a whole."""
        if _is_library(value) if isinstance(value, type) else not _is_own(vars(value)):
            return [getattr(value, "__module__", None), value.__name__]
        for key, member in list(vars(value).items()):
            # Of the special entries, only methods count, and not those that Python supplies: a
            # built-in type's, which have an `__objclass__`, and a named tuple's constructor.
            if key.startswith(("__", "_abc_", "@")):
                is_constructor = key == "__new__" and "_fields" in vars(value)
                if not callable(member) or hasattr(member, "__objclass__") or is_constructor:
                    continue
            self._add(f"{value.__name__}.{key}", member)
        return list(getattr(value, "__bases__", ()))

    def _state(self, name: str, value: Any) -> list[Any]:
        """Any other object, by what pickle would save of it."""
        kind, pd, sparse = type(value), sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
        # Tables and arrays count by their entries, whatever their layout in memory.
        if kind is np.ndarray or isinstance(value, np.generic):
            entries = value.tolist() if value.dtype.hasobject else value.tobytes()
            return [str(value.dtype), value.shape, entries]
        if sparse and sparse.issparse(value):
            (matrix := value.tocoo(copy=True)).sum_duplicates()
            return [matrix.shape, matrix.coords, matrix.data]
        if pd and isinstance(value, pd.DataFrame | pd.Series):
            return [[axis.tolist() for axis in value.axes], value.to_numpy(), value.attrs]
        if kind.__module__ == "torch" or kind.__module__.startswith("torch.nn.parameter"):
            with suppress(AttributeError):
                return [str(value.dtype), value.tolist()]
        if isinstance(value, PurePath) or kind.__module__ in ("typing", "typing_extensions"):
            return [repr(value)]
        if kind.__module__.startswith("numba."):  # its pickle differs in every process
            return [value.py_func]

        reducer = copyreg.dispatch_table.get(kind)
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):  # pickle saves only its name, as of np.exp or a cached function
            return [value.__wrapped__ if hasattr(value, "__wrapped__") else pickle.dumps(value, 4)]
        parts: list[Any] = [list(part) if isinstance(part, Iterator) else part for part in recipe]
        if len(parts) > 2 and type(parts[2]) is dict and not _is_library(kind):
            for key, member in parts.pop(2).items():  # the attributes of an object of the user's
                if not isinstance(getattr(kind, key, None), cached_property):
                    self._add(f"{name}.{key}", member)
        return [part for part in parts if part is not None]


def _instructions(code: CodeType) -> list[Any]:
    """The code as it runs, without its file, comments or docstring. Its source may be long gone."""
    bytecode = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in FILLERS]
    offsets = [step.offset for step in steps]
    found: list[Any] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    for step in steps:
        argument = step.argval
        if step.opcode in dis.hasjrel:  # a jump's target, counted without the fillers
            argument = bisect_left(offsets, argument)
        elif step.opcode in dis.hasconst:
            argument = code.co_consts[step.arg or 0]
        found += [step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument]
    for entry in bytecode.exception_entries:  # type: ignore[attr-defined]
        found += [bisect_left(offsets, at) for at in (entry.start, entry.end, entry.target)]
    return found


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of a function, and of those defined in it."""
    yield from (step for step in dis.get_instructions(code) if step.opname not in FILLERS)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _globals_read(code: CodeType) -> list[list[str]]:
    """Each global with the attributes that follow it: ["np", "linalg", "solve"]."""
    paths, path = [], list[str]()
    for step in _steps(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            paths.append(path := [step.argval])
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(step.argval)
        else:
            path = []
    return paths


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """The user's modules that a function imports in its body."""
    steps = list(_steps(code))
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            module = importlib.util.resolve_name("." * level.argval + step.argval, package)
            top = module.partition(".")[0]
            spec = importlib.util.find_spec(top)
            if spec and _is_own({"__name__": top, "__spec__": spec}):
                __import__(module, fromlist=names.argval)
                yield module


def _is_plain(value: Any) -> bool:
    """Whether this is data alone, which may be copied over what an import has made."""
    if type(value) in (list, tuple, set, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    if isinstance(value, str):  # a module that makes itself a scratch folder needs one a process
        return type(value) is str and not os.path.isabs(value)
    if type(value) in PLAIN or isinstance(value, np.ndarray | np.number):
        return True
    is_settings = isinstance(value, SimpleNamespace) or not _is_library(type(value))
    return is_settings and bool(state := getattr(value, "__dict__", None)) and _is_plain(state)


def _is_library(value: Any) -> bool:
    """Whether an installed package defines this function or class once and for all."""
    module = sys.modules.get(value.__module__)
    if module is None or _is_own(vars(module)):
        return False
    if isinstance(value, type) and FunctionType not in map(type, vars(value).values()):
        return True  # compiled, and perhaps not to be found under its name
    found: Any = module
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def _is_own(module: dict[str, Any]) -> bool:
    """Whether the module with these globals is the user's, and not Python's or a package's."""
    top, spec = module.get("__name__", "__main__").partition(".")[0], module.get("__spec__")
    if top in ("__main__", "surrogate_lab"):
        return top == "__main__"
    # Where it lives: its file, its folder, or for a compiled part of a package, the package's file.
    places = [module.get("__file__"), spec.origin if spec and spec.has_location else None]
    places += getattr(spec, "submodule_search_locations", None) or []
    file = next(filter(None, places), getattr(sys.modules.get(top), "__file__", None))
    return not _is_installed(file, top) if file else top not in sys.stdlib_module_names


@cache
def _is_installed(file: str, top: str) -> bool:
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    if top in sys.stdlib_module_names:
        return path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve().parent)
    # Elsewhere, pip leaves the list of a package's files beside it.
    roots = [str(folder.parent) for folder in (path, *path.parents) if folder.stem == top]
    records = (d.read_text("RECORD") or "" for d in importlib.metadata.distributions(path=roots))
    return any(f"\n{top}{end}" in f"\n{record}" for record in records for end in ("/", ".py,"))
