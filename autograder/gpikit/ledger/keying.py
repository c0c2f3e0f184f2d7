"""Which build's keys the class is graded with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..course.builds import Build
from .facts import Keys
from .flags import Flag, FlagKind, flag
from .log import Log


@dataclass(frozen=True)
class Keying:
    """A keying says which keys and variants count today."""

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
    held = {keys.id: keys.build for keys in log.facts(Keys)}
    inherited = None
    if released and released[0].inherited:
        inherited = released[0]
    builds = list(held.values())
    if released:
        ever_held = {keys.id for keys in log.ever(Keys)}
        if released[-1].id not in ever_held:
            builds.append(released[-1])
        if not builds:
            builds.append(inherited or released[-1])
    if not builds:
        return Keying(assumed_keys={})
    newest = _newest(builds)
    variants: dict[str, str] = {}
    for build in builds:
        variants |= build.variants
    assumed_keys = None
    if not held:
        assumed_build = inherited or newest[-1]
        assumed_keys = assumed_build.keys
    conflict = None
    if len({build.edition for build in newest}) > 1:
        conflict = flag(FlagKind.RIVAL_BUILDS)
    return Keying(build=newest[-1], variants=variants, assumed_keys=assumed_keys, conflict=conflict)


def _newest(builds: Sequence[Build]) -> list[Build]:
    """Return the builds that no other follows. Copies of a course can each have built one."""
    followed: set[str] = set()
    for build in builds:
        followed.update(build.follows)
    heads = [build for build in builds if build.id not in followed]
    # One copy may only have built again what the other copy has since corrected.
    outgrown = set()
    for head in heads:
        corrected = {build.edition for build in builds if build.id in head.follows}
        corrected.discard(head.edition)
        for other in heads:
            if other.edition in corrected:
                outgrown.add(other.id)
    current = [head for head in heads if head.id not in outgrown]
    return current or heads
