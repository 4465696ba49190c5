"""An explanation as one page that needs no other file, with its differential flame graphs."""

from dataclasses import dataclass

from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.explain.profiles import Frame, stacks
from pytensor_bench.reports import explanation
from pytensor_bench.site import templates


@dataclass(frozen=True)
class Box:
    name: str
    # As a share of its parent.
    width: float
    seconds: float
    other_seconds: float
    # From -1, for a stack that only the base has, to 1, for one that only the head has.
    heat: float
    children: list["Box"]


def page(evidence: Evidence) -> str:
    base, head = evidence.base, evidence.head
    flames = []
    if base.profile and head.profile:
        before, after = stacks(base.profile), stacks(head.profile)
        widest = max(before.seconds, after.seconds)
        flames = [
            (head.label, base.label, _box(after, before, widest, 1)),
            (base.label, head.label, _box(before, after, widest, -1)),
        ]
    return templates.render(
        "explanation.html",
        title=explanation.title(evidence),
        findings=explanation.findings(evidence),
        flames=flames,
        details=explanation.details(evidence),
    )


def _box(frame: Frame, other: Frame | None, room: float, sign: int) -> Box:
    others = {child.name: child for child in other.children} if other else {}
    other_seconds = other.seconds if other else 0.0
    heat = sign * (frame.seconds - other_seconds) / (max(frame.seconds, other_seconds) or 1)
    children = [_box(each, others.get(each.name), frame.seconds, sign) for each in frame.children]
    return Box(
        frame.name, frame.seconds / (room or 1), frame.seconds, other_seconds, heat, children
    )
