"""What every optimizer shares: groups of parameters, their settings, and the step."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from autograd.engine.support.scope import enable_grad
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError, describe, refuse_foreign
from autograd.state import initializing, may_compile
from nn.modules.module import Module
from nn.modules.state import checked_entry
from nn.optim.bundle import MIXED, Bundle, Numbers, State
from nn.optim.fusion import FUSIBLE, MOST_LOOPS, FusedUpdate, Update
from nn.optim.group import Group

Params = Iterable[Any]  # Values, or dicts that each have "params" and settings of their own
# Up to this size, copying a gradient into a bundle costs less than an update of its own.
SMALL = 8192
# Older states, ours and PyTorch's, lack these settings.
_OFF_UNLESS_SAVED = ("maximize", "decoupled_weight_decay")


class Optimizer:
    """Subclass it and write `update`."""

    moments: ClassVar[tuple[str, ...]] = ()  # the names under which `update` may keep arrays
    defaults: dict[str, Any] = {}  # noqa: RUF012 (a subclass lists settings of its own here)
    _may_bundle: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A new `update` may not be elementwise, so it does not inherit `worth_bundling`.
        latest = next(c for c in cls.__mro__ if {"update", "worth_bundling"} & vars(c).keys())
        cls._may_bundle = latest is not Optimizer and "worth_bundling" in vars(latest)

    def __init__(
        self, params: Params, defaults: Mapping[str, Any], *, maximize: bool = False
    ) -> None:
        self.defaults = {**self.defaults, **defaults}
        # A rule that lists `maximize` among its own defaults sees to it itself.
        self._turns_gradient = "maximize" not in self.defaults
        self.defaults.setdefault("maximize", maximize)
        self.param_groups: list[Group] = []
        self._bundles: list[list[Bundle]] = []  # of each group
        self._fused: dict[object, FusedUpdate] = {}  # by its rule and its bundles
        entries = _listed(params)
        for group in entries if isinstance(entries[0], Mapping) else [{"params": entries}]:
            self.add_param_group(group)

    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        """What to subtract from the weights, given their gradient g, in one parameter's shape."""
        raise NotImplementedError

    def worth_bundling(self, group: Group) -> bool:
        """Whether small parameters may reach `update` joined into one vector, which is quicker."""
        return False

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise DataError(f'a parameter group is a dict with "params", not {param_group!r:.60}')
        params = tuple(dict.fromkeys(map(_trainable, _listed(param_group["params"]))))
        if not set(params).isdisjoint(self._params()):
            raise DataError("a parameter is in two groups, and would be updated twice")
        group = Group(self.defaults, {**self.defaults, **param_group, "params": params})
        if "lr" not in group:
            raise DataError('an optimizer needs a learning rate: put "lr" in its defaults')
        self._bundles.append(self._bundled(group, {p: {} for p in params}))
        self.param_groups.append(group)

    def _params(self) -> list[Value]:
        return [p for group in self.param_groups for p in group["params"]]

    @property
    def lr(self) -> float:
        """The learning rate of the first group. Setting it sets that of every group."""
        return self.param_groups[0]["lr"]  # type: ignore[no-any-return]

    @lr.setter
    def lr(self, lr: float) -> None:
        for group in self.param_groups:
            group["lr"] = lr

    # The step

    def zero_grad(self, set_to_none: bool = True) -> None:
        cleared = None if set_to_none else 0.0
        for group in self.param_groups:
            for p in group["params"]:
                p.grad = cleared

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update each parameter that a gradient reached. `closure` computes them first."""
        loss = None
        if closure is not None:
            with enable_grad():
                loss = closure()
        self._step()
        return loss

    @np.errstate(all="ignore")  # infinities and NaNs are results here, not warnings
    def _step(self) -> None:
        rule: Any = getattr(self.update, "__func__", None) if may_compile() else None
        for group, bundles in zip(self.param_groups, self._bundles, strict=True):
            lr, gradients = group.rate.raw, self._gradients(bundles, group)
            if rule in FUSIBLE:
                self._fused_update(rule, gradients, group).take(gradients, lr)
            for bundle, g in gradients.items():
                if not self._may_bundle and type(g) is np.ndarray:
                    g = g.copy()  # parameters may share it, and a rule may write into it
                bundle.descend(self.update(g, bundle, lr, group))

    def _gradients(self, bundles: list[Bundle], group: Group) -> dict[Bundle, Any]:
        """The gradient of each bundle that has one."""
        ascends = group["maximize"] and self._turns_gradient
        waiting, gradients = bundles.copy(), {}
        for bundle in waiting:  # the parts of one that is split join the end of this list
            g = bundle.gradient()
            if g is MIXED:
                waiting += self._split(bundle, bundles, group)
            elif g is not None:
                gradients[bundle] = -g if ascends else g
        return gradients

    def _fused_update(self, rule: Update, bundles: Iterable[Bundle], group: Group) -> FusedUpdate:
        """The loop for these bundles. Steps may reach other ones, so the latest few are kept."""
        fused = self._fused.pop(key := (rule, *bundles), None)
        self._fused[key] = fused or FusedUpdate(rule, bundles, group)
        if len(self._fused) > MOST_LOOPS * len(self.param_groups):
            del self._fused[next(iter(self._fused))]
        return self._fused[key]

    def _split(self, bundle: Bundle, bundles: list[Bundle], group: Group) -> list[Bundle]:
        """Separate the parameters that have a gradient from the rest, which must stand still."""
        reached = {p for p in bundle.params if p.raw_grad is not None}
        with initializing(bundle.state.values()):
            parts = self._bundled(group, bundle.states(), reached.__contains__)
            bundles.remove(bundle)
            self._fused.clear()  # or they would keep its old state alive
            bundles += parts
        return parts

    def _bundled(
        self, group: Group, states: dict[Value, State], kind: Callable[[Value], object] = type
    ) -> list[Bundle]:
        """Bundle the small parameters that agree in dtype, state and `kind`. Others stay alone."""
        alike: dict[object, list[Value]] = {}
        limit = SMALL if self._may_bundle and self.worth_bundling(group) else -1
        for p, state in states.items():
            key = (p.dtype, state.get("step"), frozenset(state), kind(p))
            alike.setdefault(key if 0 < p.size <= limit else id(p), []).append(p)
        return [Bundle(params, [states[p] for p in params]) for params in alike.values()]

    # Saving and loading

    @property
    def state(self) -> dict[Value, State]:
        """A copy of what is kept for each parameter that has been updated."""
        found = {p: s for group in self._bundles for b in group for p, s in b.states().items()}
        return {p: found[p] for p in self._params() if found[p]}

    def state_dict(self) -> dict[str, Any]:
        """A copy of the settings and the state, in which parameters go by their number."""
        numbers = {p: position for position, p in enumerate(self._params())}
        groups = [
            {
                **{name: list(x) if type(x) is tuple else x for name, x in group.items()},
                "params": [numbers[p] for p in group["params"]],
            }
            for group in self.param_groups
        ]
        state = {str(numbers[p]): state for p, state in self.state.items()}
        return {"state": state, "param_groups": groups}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Carry on from a `state_dict`. On an error, nothing is changed."""
        try:
            states = {str(key): state for key, state in state_dict["state"].items()}
            saved = list(state_dict["param_groups"])
            sizes = [len(group["params"]) for group in saved]
        except (AttributeError, KeyError, TypeError) as error:
            raise DataError(
                'this is no optimizer\'s state_dict, which has "state" and "param_groups"'
            ) from error
        if sizes != (own := [len(group["params"]) for group in self.param_groups]):
            raise DataError(f"the state_dict has groups of {sizes} parameters, not of {own}")
        settings, bundles = [], []
        for group, source in zip(self.param_groups, saved, strict=True):
            settings.append(self._saved_settings(source))
            pairs = zip(group["params"], map(str, source["params"]), strict=True)
            checked = {p: self._checked(key, states.get(key, {}), p) for p, key in pairs}
            bundles.append(self._bundled(settings[-1], checked))
        for group, new in zip(self.param_groups, settings, strict=True):
            group.update(new)
        self._bundles, self._fused = bundles, {}

    def _saved_settings(self, saved: Mapping[str, Any]) -> Group:
        settings = {name: False for name in _OFF_UNLESS_SAVED if name in self.defaults} | {**saved}
        if missing := [name for name in self.defaults if name not in settings]:
            raise DataError(f"this state_dict is not {type(self).__name__}'s: no {missing}")
        del settings["params"]
        if not settings.get("differentiable"):  # PyTorch always saves it
            settings.pop("differentiable", None)
        return Group(self.defaults, settings)

    def _checked(self, key: str, state: Any, p: Value) -> State:
        if not isinstance(state, Mapping) or not set(state) <= {"step", *self.moments}:
            raise DataError(f"the state of parameter {key} is not {type(self).__name__}'s")
        step = Value(0.0)
        return {
            name: checked_entry(f"state.{key}.{name}", x, step if name == "step" else p)
            for name, x in state.items()
            if x is not None  # PyTorch's SGD, before it has a momentum
        }

    def __repr__(self) -> str:
        def shown(group: Group) -> str:
            settings = ", ".join(f"{name}={x!r}" for name, x in group.items() if name != "params")
            return f"{sum(p.size for p in group['params']):,} weights, {settings}"

        return f"{type(self).__name__}({'; '.join(map(shown, self.param_groups))})"


def _listed(params: Any) -> list[Any]:
    if isinstance(params, Value):
        return [params]
    if isinstance(params, (Module, set, Mapping)) or not isinstance(params, Iterable):
        raise DataError(
            f"an optimizer takes a list of parameters, but got a {type(params).__name__}: "
            "pass net.parameters()"
        )
    if not (entries := list(params)):
        raise DataError("the optimizer got an empty parameter list, so it has nothing to train")
    return entries


def _trainable(p: Any) -> Value:
    if isinstance(p, tuple) and len(p) == 2 and isinstance(p[0], str):  # from named_parameters
        p = p[1]
    if not isinstance(p, Value):
        refuse_foreign("an optimizer", p)
        raise DataError(f"an optimizer trains Values, but got {describe(p)}: use nn.Parameter")
    if p.op is not None:
        raise GradientError(
            f"an optimizer trains leaves, but {describe(p)} is the result of {p.op}: "
            "make it one with nn.Parameter(x)"
        )
    return p
