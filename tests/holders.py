"""Programs made at random from the ways in which people hold state. Needs only gradwalk to run."""

import random
import re
import textwrap
from typing import NamedTuple

import numpy as np

import autograd

IMPORTS = """
import argparse, collections, contextvars, copy, dataclasses, enum, functools, operator, os
import threading, types
import numpy as np
import autograd, nn
def plain(x): return staticmethod(x) if callable(x) else x
"""


class Holder(NamedTuple):
    """Source in which `@` makes names unique, `H` is the holder, and `V` is what it holds."""

    make: str
    read: str
    change: str
    setup: str = ""


def with_class(body, make="C@(V)", read="H.k", change="H.k = V", head="class C@:"):
    return Holder(make, read, change, head + "\n" + textwrap.indent(body, "    "))


INIT = "def __init__(self, k): self.k = k\n"
HOLDERS = [
    Holder("[V]", "H[0]", "H[0] = V"),
    Holder("[0, V]", "H[-1]", "H.append(V)"),
    Holder("{'k': V}", "H['k']", "H['k'] = V"),
    Holder("{'k': V}", "H.get('new', H['k'])", "H['new'] = V"),
    Holder("{'k': V}", "list(H.values())[-1]", "H[len(H)] = V"),
    Holder("([V],)", "H[0][0]", "H[0][0] = V"),
    Holder("collections.OrderedDict(k=V)", "next(iter(H.values()))",
           "H[n := len(H)] = V; H.move_to_end(n, last=False)"),
    Holder("collections.defaultdict(float, k=V)", "H['k']", "H['k'] = V"),
    Holder("collections.deque([V], 1)", "H[0]", "H.append(V)"),
    Holder("collections.UserDict(k=V)", "H['k']", "H['k'] = V"),
    Holder("collections.UserList([V])", "H[0]", "H[0] = V"),
    Holder("collections.ChainMap({}, {'k': V})", "H['k']", "H['k'] = V"),
    Holder("N@([V])", "H.k[0]", "H.k[0] = V", "N@ = collections.namedtuple('N@', 'k')"),
    Holder("types.SimpleNamespace(k=V)", "H.k", "H.k = V"),
    Holder("argparse.Namespace(k=V)", "vars(H)['k']", "H.k = V"),
    Holder("types.MappingProxyType(D@ := {'k': V})", "H['k']", "D@['k'] = V"),
    Holder("module@(V)", "H.k", "H.k = V",
           "def module@(k):\n    m = types.ModuleType('m'); m.k = k; return m"),
    Holder("local@(V)", "H.k", "H.k = V",
           "def local@(k):\n    x = threading.local(); x.k = k; return x"),
    Holder("var@(V)", "H.get()", "H.set(V)",
           "def var@(k):\n    x = contextvars.ContextVar('x'); x.set(k); return x"),
    Holder("functools.partial(lambda k: k, k=V)", "H()", "H.keywords['k'] = V"),
    Holder("(lambda k=V: k)", "H()", "H.__defaults__ = (V,)"),
    Holder("closure@(V)", "H[0]()", "H[1](V)", textwrap.dedent("""
        def closure@(k):
            def put(new):
                nonlocal k
                k = new
            return lambda: k, put""")),
    Holder("function@(V)", "H.k", "H.k = V",
           "def function@(k):\n    f = lambda: 0; f.k = k; return f"),
    Holder("(G@ := V, lambda: G@)[1]", "H()", "globals()['G@'] = V"),
    Holder("[G@ := V, functools.cache(lambda: G@)]", "H[1]()",
           "globals()['G@'] = V; H[1].cache_clear()"),
    Holder("[G@ := V, functools.lru_cache(2)(lambda n: G@)]", "H[1](1)",
           "globals()['G@'] = V; H[1](2); H[1](3)"),
    Holder("type('T', (), {'k': plain(V)})", "H.k", "H.k = V"),
    Holder("type('T', (), {'k': plain(V)})()", "H.k", "type(H).k = V"),
    Holder("type('T', (), {'k': plain(V)})()", "H.k", "H.k = V"),
    Holder("type('T', (type('Base', (), {'k': plain(V)}),), {})()", "H.k", "type(H).k = V"),
    Holder("type('T', (), {'k': plain(V)})()", "H.k",
           "H.__class__ = type('U', (), {'k': plain(V)})"),
    Holder("type('T', (dict,), {})(k=V)", "H['k']", "H['k'] = V"),
    Holder("type('T', (list,), {})([V])", "H[0]", "H[0] = V"),
    Holder("type('T', (collections.UserDict,), {})(k=V)", "H['k']", "H['k'] = V"),
    Holder("type('T', (dict,), {'__getattr__': dict.get})(k=V)", "H.k", "H['k'] = V"),
    *(with_class(INIT, f"{name}(V)", head=f"class {name}:")
      for name in ("Context", "Logger", "Generator", "lock", "code")),
    with_class(INIT, read="getattr(H, 'K'.lower())"),
    with_class(INIT, read="getattr(H, 'new', H.k)", change="H.new = V"),
    with_class(INIT, read="operator.attrgetter('k')(H)"),
    with_class(INIT, read="copy.copy(H).k"),
    with_class(INIT, change="H.__dict__ = {'k': V}"),
    with_class("__slots__ = ('k',)\n" + INIT),
    with_class(INIT + "size = property(lambda self: self.k)", read="H.size"),
    with_class(INIT + "size = functools.cached_property(lambda self: self.k)", read="H.size",
               change="H.k = V; vars(H).pop('size', 0)"),
    with_class(INIT + "def __call__(self): return self.k", read="H()"),
    with_class(INIT + "def __getitem__(self, i): return self.k", read="H[3]"),
    with_class(INIT + "def __iter__(self): yield self.k", read="[*H][0]"),
    with_class(INIT + "def __getattr__(self, name): return self.__dict__['k']", read="H.size"),
    with_class(INIT + "def get(self): return self.k", "C@(V).get", "H()", "H.__self__.k = V"),
    with_class(INIT + "def get(self): return self.k", read="H.get()",
               change="type(H).get = lambda self, k=V: k"),
    with_class(INIT + "def forward(self): return self.k", read="H()", head="class C@(nn.Module):"),
    with_class("k: object", head="@dataclasses.dataclass\nclass C@:"),
    with_class("k: object", head="@dataclasses.dataclass(slots=True)\nclass C@:"),
    with_class("k: list", "C@([V])", "dataclasses.replace(H).k[0]", "H.k[0] = V",
               "@dataclasses.dataclass(frozen=True)\nclass C@:"),
]  # fmt: skip

# What is at the bottom: its source for the number n, and how to read that number.
NUMBERS = [
    ("{n}.5", "H"),
    ("{n}", "H"),
    ("np.float32({n})", "H"),
    ("np.full(3, {n}.0)", "H"),
    ("autograd.Value({n}.0, requires_grad=False)", "H.data"),
    ("'x' * {n}", "len(H)"),
    ("{{{n}}}", "max(H)"),
]
# Where the function finds the outermost holder.
FUNCTIONS = [
    "def function(x):\n    return x * READ",
    "function = (lambda root: lambda x: x * READ)(root)",
    "def function(x, root=root):\n    k = READ\n    return x * k",
    "function = functools.partial(lambda root, x: x * READ, root)",
    "class Net(nn.Module):\n    def forward(self, x):\n        root = self.root\n"
    "        return x * READ\nfunction = Net(); function.root = root",
]


def filled(template, unique, holder="", held=""):
    marked = re.sub(r"\b@", unique, template)
    return re.sub(r"\b[HV]\b", lambda name: {"H": holder, "V": held}[name[0]], marked)


def program(seed):
    """The source of a module with `function(x)`, and `change(n)`, after which that is different."""
    rng = random.Random(seed)
    holders = [HOLDERS[seed % len(HOLDERS)], *rng.sample(HOLDERS, rng.randrange(3))]
    rng.shuffle(holders)
    number, read_number = rng.choice(NUMBERS)
    lines = [IMPORTS, f"def number(n): return eval({number!r}.format(n=n))", "h0 = number(1)"]
    for depth, holder in enumerate(holders):
        lines += [filled(holder.setup, str(depth))]
        lines += [f"h{depth + 1} = {filled(holder.make, str(depth), held=f'h{depth}')}"]
    read = "root"
    for depth, holder in reversed(list(enumerate(holders))):
        read = filled(holder.read, str(depth), f"({read})")
    change = filled(holders[0].change, "0", "h1", "number(n)")
    lines += [f"root = h{len(holders)}", f"def change(n):\n    {change}"]
    lines += [rng.choice(FUNCTIONS).replace("READ", filled(read_number, "", f"({read})"))]
    return "\n".join(lines)


def differences(function, change):
    """The calls in which the compiled function differs from the plain one. A refusal raises."""
    compiled, x, found, seen = autograd.compile(function), np.arange(1.0, 4.0), [], set()
    for n in 2, 3, 4, 5:
        for call in range(2):
            got, expected = compiled(x), function(x)
            seen.add(float(expected[0]))
            if not np.array_equal(got, expected):
                found.append((n, call, got, expected))
        change(n)
    assert len(seen) == 4, "the change did not reach the function"
    return found
