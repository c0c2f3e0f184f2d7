"""Which build's keys the class is graded with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...course.builds.records import Build
from ..storage.facts import Keys
from ..storage.log import Log


@dataclass(frozen=True)
class KeysInForce:
    """These keys and variants count today."""

    build: Build | None = None  # whose questions are set
    variants: Mapping[str, str] = field(default_factory=dict)  # as in a build, from all of them
    # Until a class that an earlier gpikit graded is graded again, its results are taken to have
    # these keys. Afterwards this is None.
    assumed: Mapping[str, str] | None = None
    are_disputed: bool = False  # copies of the course have built different questions
    is_last_built_here: bool = True  # the build has the questions that this folder last built


def keys_in_force(log: Log, released: Sequence[Build]) -> KeysInForce:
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
        return KeysInForce(assumed={})
    newest = _newest(builds)
    variants: dict[str, str] = {}
    for build in builds:
        variants |= build.variants
    assumed = None
    if not held:
        assumed_build = inherited or newest[-1]
        assumed = assumed_build.keys
    are_disputed = len({build.edition for build in newest}) > 1
    is_last_built_here = not released or released[-1].edition == newest[-1].edition
    return KeysInForce(newest[-1], variants, assumed, are_disputed, is_last_built_here)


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
