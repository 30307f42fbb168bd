"""A group of parameters, and the settings with which an optimizer updates them."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Self

from autograd.errors import DataError
from autograd.state import Hyperparameter
from nn.checks import number

_NOT_NEGATIVE = {"eps", "weight_decay", "momentum", "lr_decay", "initial_accumulator_value"}
_FLAGS = {"maximize", "nesterov", "centered", "amsgrad", "decoupled_weight_decay"}
# Any group may hold these, whatever its optimizer's defaults.
_COMMON = {
    *("params", "lr", "maximize"),
    *("name", "param_names"),  # labels
    *("initial_lr", "max_lr", "min_lr", "swa_lr", "base_momentum", "max_momentum"),  # schedules'
    *("foreach", "fused", "capturable"),  # PyTorch's choice of kernel, which changes no result
}


class Group(MutableMapping[str, Any]):
    """Some parameters and their settings. A setting is checked whenever it is set."""

    def __init__(self, defaults: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        self.defaults = defaults
        self.rate = Hyperparameter()  # the setting "lr", which changes as training goes on
        self._settings: dict[str, Any] = {}
        self.update(settings)

    def __getitem__(self, name: str) -> Any:
        setting = self._settings[name]
        return setting.data if setting is self.rate else setting

    def __contains__(self, name: object) -> bool:
        return name in self._settings

    def __setitem__(self, name: str, setting: Any) -> None:
        if name not in self.defaults and name not in _COMMON:
            raise DataError(
                f"this optimizer has no setting {name!r}, so it would be ignored: use one of "
                f"{', '.join(dict.fromkeys(['lr', *self.defaults, 'maximize']))}, or add your own "
                "to the optimizer's `defaults`"
            )
        if name == "lr":
            self.rate.data = number("the learning rate", setting)
            setting = self.rate
        elif name in _NOT_NEGATIVE:
            setting = number(name, setting)
        elif name in ("alpha", "dampening"):
            setting = number(name, setting, 0, 1)
        elif name == "betas":
            if not isinstance(setting, Iterable) or len(setting := tuple(setting)) != 2:
                raise DataError(f"betas must be two numbers, but got {setting!r}")
            setting = tuple(number("each of betas", beta, 0, 1, "[)") for beta in setting)
        elif name in _FLAGS and isinstance(setting, str):  # "False" would count as true
            raise DataError(f"{name} must be True or False, but got {setting!r:.40}")
        elif name == "params" and name in self:
            raise DataError("the parameters of a group are fixed: use add_param_group for more")
        self._settings[name] = setting

    def __delitem__(self, name: str) -> None:
        del self._settings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)

    def __ior__(self, settings: Mapping[str, Any]) -> Self:
        self.update(settings)
        return self

    def __repr__(self) -> str:
        return repr(dict(self))
