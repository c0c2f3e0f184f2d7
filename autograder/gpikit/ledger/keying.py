"""Which build's keys the class is graded with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..course.builds import Build
from .facts import Keys
from .flags import Flag, FlagKind, flag
from .log import Log


@dataclass(frozen=True)
class Keying:
    build: Build | None = None  # whose questions are set
    variants: Mapping[str, str] = field(default_factory=dict)  # as in a build, from all of them
    # Until a class that an earlier gpikit graded is graded again, its results are taken to have
    # these keys. Afterwards this is None.
    assumed_keys: Mapping[str, str] | None = None
    conflict: Flag | None = None


def keying_of(log: Log, released: Sequence[Build]) -> Keying:
    """Return the keys that count, given the builds in the release folder, the oldest first.

    A build that the ledger has not seen yet counts too, so that nothing stale leaves meanwhile.
    """
    held = list({keys.id: keys.build for keys in log.facts(Keys)}.values())
    known = {keys.id for keys in log.ever(Keys)}
    unseen = [build for build in released[-1:] if build.id not in known]
    inherited = [build for build in released[:1] if build.inherited]
    builds = held + unseen or inherited or list(released[-1:])
    if not builds:
        return Keying(assumed_keys={})
    newest = _newest(builds)
    variants: dict[str, str] = {}
    for build in builds:
        variants |= build.variants
    assumed_keys = None if held else (inherited or newest)[-1].keys
    conflict = None
    if len({build.edition for build in newest}) > 1:
        conflict = flag(FlagKind.RIVAL_BUILDS)
    return Keying(newest[-1], variants, assumed_keys, conflict)


def _newest(builds: Sequence[Build]) -> list[Build]:
    """Return the builds that no other follows. Copies of a course can each have built one."""
    followed = {id for build in builds for id in build.follows}
    heads = [build for build in builds if build.id not in followed]
    # One copy may only have built again what the other copy has since corrected.
    outgrown = set()
    for head in heads:
        corrected = {build.edition for build in builds if build.id in head.follows}
        corrected.discard(head.edition)
        outgrown |= {other.id for other in heads if other.edition in corrected}
    return [head for head in heads if head.id not in outgrown] or heads
