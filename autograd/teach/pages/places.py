"""Which step at one level stands for a step at another, so that the reader keeps their place."""

from collections import defaultdict

from autograd.engine.value import Value
from autograd.teach.steps.step import Step, Story


class Places:
    """Finds, in one story, the counterparts of other stories' steps."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.cards = {card.id: card for card in story.graph.cards}
        self.holders: dict[Value, set[str]] = defaultdict(set)
        for value, holder in story.graph.card_of.items():
            self.holders[story.graph.origin(value)[0]].add(holder.id)
        self.in_phase: dict[str, list[int]] = defaultdict(list)
        self.touching: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for index, step in enumerate(story.steps):
            self.in_phase[step.phase].append(index)
            for card in () if step.is_list else (*step.cards, step.via):
                self.touching[step.phase, card].append(index)

    def counterpart(self, other: "Places", index: int) -> int:
        """The step here that is nearest in meaning to the step `index` of `other`."""
        if other is self:
            return index
        step = other.story.steps[index]
        targets = self._cards_of(other, other._targets(step))
        vias = self._cards_of(other, other.cards[step.via].values if step.via else ())
        related = [i for card in targets for i in self.touching[step.phase, card]]

        def likeness(i: int) -> tuple[float, ...]:
            mine = self.story.steps[i]
            return (
                mine.is_list == step.is_list,
                step.target is not None and mine.target is step.target,
                not targets.isdisjoint(mine.cards),
                mine.via in vias,
                mine.kind == step.kind,
                mine.title == step.title,
                -abs(i / len(self.story.steps) - index / len(other.story.steps)),
            )

        # An unnamed operation between two cards may have no step here: take the one around it.
        around = [i for card in vias for i in self.touching[step.phase, card]]
        anywhere = self.in_phase[step.phase] or range(len(self.story.steps))
        return max(related or around or anywhere, key=likeness)

    def _targets(self, step: Step) -> tuple[Value, ...]:
        if step.is_list:
            return ()
        if step.target is not None:
            return (step.target,)
        return tuple(x for card in step.cards for x in self.cards[card].outputs)

    def _cards_of(self, other: "Places", values: tuple[Value, ...]) -> set[str]:
        """The cards here that hold these Values of `other`."""
        return {card for x in values for card in self.holders[other.story.graph.origin(x)[0]]}
