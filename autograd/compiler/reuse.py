"""Giving a new model the program that was traced for another of the same structure.

The new program has all the guards of the old one, on the new objects. Where there is any doubt,
nothing is reused, and the function is traced.
"""

import functools
import gc
import types
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.capture.inputs import Arguments
from autograd.compiler.capture.trace import Trace
from autograd.compiler.native.pool import threaded_host
from autograd.compiler.places import Address, Contents, Place
from autograd.compiler.program import Bindings, Program, Recipe
from autograd.compiler.structure import Incomparable, Structure
from autograd.nests import leaves

MAX_TEMPLATES = 16


class Blank(NamedTuple):
    """Stands for the object with this number, so that a template keeps no model alive."""

    number: int


@dataclass(eq=False)
class Template:
    """A program without its model, and what another model must be like to take it over."""

    call: object  # what `_kind_of_call` gave
    reads: list[Any]  # this and `outline` are those of the first model's `Structure`
    outline: list[object]
    inputs: set[Any]  # what had been seen to change; a number rounds differently when built in
    recipe: Recipe
    bindings: Bindings  # with blanks
    arrays: list[Any]  # all the plain ones that the function reads, likewise
    outside: set[int]  # the ids of what it reads by another way, as through a global

    def program_for(
        self, function: Any, args: tuple[Any, ...], inputs: set[Address]
    ) -> Program | None:
        try:
            structure = Structure.like(function, self.reads)
        except Incomparable:
            return None
        if structure.outline != self.outline or not self.outside.isdisjoint(structure.numbers):
            return None
        if _numbered(inputs, structure) != self.inputs:
            return None

        def filled(x: Any) -> Any:
            return structure.objects[x.number] if type(x) is Blank else x

        bindings, arrays = _replaced(self.bindings, filled), [*args, *map(filled, self.arrays)]
        # Reading `.data` also makes sure that no graph shares an array that will be written into.
        weights = [value.data for value in bindings.updated]
        if any(np.may_share_memory(w, array) for w in weights for array in arrays):
            return None
        return Program(self.recipe, bindings)


_templates: deque[Template] = deque(maxlen=MAX_TEMPLATES)  # the newest comes first


def programs_for(
    function: Any, arguments: Arguments, options: object, inputs: set[Address], tried: set[Recipe]
) -> Iterator[Program]:
    """Programs that may fit this call. The recipe of the last one taken stays in `tried`."""
    call = _kind_of_call(arguments, options)
    for template in tuple(_templates):
        is_new = template.call == call and template.recipe not in tried
        if is_new and (program := template.program_for(function, arguments[0], inputs)):
            tried.add(template.recipe)
            yield program
            tried.remove(template.recipe)  # it missed, but may be the one for another branch


def remember(
    trace: Trace,
    function: Any,
    arguments: Arguments,
    options: object,
    inputs: set[Address],
    recipe: Recipe,
    bindings: Bindings,
) -> None:
    """Keep a template of a new program, if all that it depends on can be compared."""
    call, watch = _kind_of_call(arguments, options), trace.watch
    # These hide objects from the structure: an op's own code, a callback, and a lookup in a cache.
    hides = trace.has_users_ops or trace.reader.callback or trace.overlay.reads_results
    hides = hides or any(type(x) is functools.partial for x in bindings.variables.values())
    if call is None or hides or trace.reader.identity:
        return
    with suppress(Incomparable):
        structure = Structure.as_watched(function, watch)
        numbers = structure.numbers
        reached = [*watch.seen.values(), *(place.holder for place in bindings.places)]
        if not numbers.keys().isdisjoint(map(id, _held_outside(watch.seen, numbers))):
            return

        def blanked(x: Any) -> Any:
            return Blank(numbers[id(x)]) if id(x) in numbers else x

        reached += leaves([watch.at[address].held for address in trace.input_places])
        arrays = [x for x in reached if isinstance(x, np.ndarray)]
        _templates.appendleft(
            Template(
                call,
                structure.reads,
                structure.outline,
                _numbered(inputs, structure),
                recipe,
                _replaced(bindings, blanked),
                [blanked(x) for x in arrays],
                {id(x) for x in reached} - numbers.keys(),
            )
        )


def _numbered(addresses: set[Address], structure: Structure) -> set[Any]:
    """With a blank for each holder that is a part of the structure."""
    numbers = structure.numbers
    return {(Blank(numbers[x]) if x in numbers else x, key) for x, key in addresses}


def _kind_of_call(arguments: Arguments, options: object) -> object:
    """The processor and the shapes, or None unless all the arguments are arrays."""
    args, kwargs = arguments
    if kwargs or not all(type(x) is np.ndarray for x in args):
        return None
    return threaded_host(), options, [(x.shape, x.dtype) for x in args]


def _held_outside(seen: dict[int, Any], numbers: dict[int, int]) -> list[Any]:
    """What the objects outside the structure hold. That would stay the old model's."""
    outside = [x for key, x in seen.items() if key not in numbers]
    cells = [cell for x in outside if type(x) is types.FunctionType for cell in x.__closure__ or ()]
    return gc.get_referents(*outside, *cells)


def _replaced(bindings: Bindings, swap: Callable[[Any], Any]) -> Bindings:
    """A copy with `swap(x)` for each object. A new holder is asked what it holds."""
    copies: dict[int, Any] = {}

    def of_place(old: Place) -> Place:
        holder = swap(old.holder)
        new = Place(holder, swap(old.key), old.is_item, old.path, swap(old.held), old.use)
        if type(old.holder) is Blank:
            new.held = new.get()
        return new

    def of_contents(old: Contents) -> Contents:
        holder = swap(old.holder)
        if type(holder) is Blank:
            return Contents(holder, old.path, old.summary, None, None, old.is_ordered)
        if holder is old.holder:
            return old
        new = Contents.of(holder, old.path)
        new.is_ordered = old.is_ordered
        return new

    def copy(x: Any) -> Any:
        if type(x) not in (Place, Contents):
            return swap(x)
        if id(x) not in copies:
            copies[id(x)] = of_place(x) if type(x) is Place else of_contents(x)
        return copies[id(x)]

    lists = bindings.places, bindings.parts, bindings.assigned, bindings.updated
    variables = {name: copy(x) for name, x in bindings.variables.items()}
    return Bindings(variables, *([*map(copy, items)] for items in lists))
