"""Which problem each id gets from the one handout. A table that was handed out never changes."""

import hashlib
import json

from gpikit_assignments.coursekit.problems import ANY_ID, disguised

from ..common.files import write_whole
from .problems import Store, draw_variant

SPARES = 24  # for those who enrol late
SPARE = "spare "


def _on_a_roster(store: Store) -> dict[str, str]:
    """Each one's variant's code, by their ids. Numbered variants may be an exam's, and stay out."""
    codes = {f.student: f.code for f in store.filed.values() if f.path.parent.name == "variants"}
    named = {id for alias, id in store.aliases.items() if alias != id.casefold()}
    number = 1
    while (id := f"{number:03}") in codes and id not in named:
        del codes[id]
        number += 1
    return {alias: codes[id] for alias, id in store.aliases.items() if id in codes}


def current_table(store: Store) -> str:
    """Its key, or nothing in a course without a roster of variants. It is stored, if it is new."""
    if not (codes := _on_a_roster(store)):
        return ""
    homework = store.homework
    salt = hashlib.sha256(f"salt {homework.secret} {homework.name}".encode()).hexdigest()[:16]
    basis = json.dumps([salt, codes, store.shared.code], sort_keys=True)
    key = hashlib.sha256(basis.encode()).hexdigest()[:10]
    if not (path := store.staff / "tables" / f"{key}.json").exists():
        spares = [draw_variant(homework, f"{SPARE}{n + 1}") for n in range(SPARES)]
        for spare in spares:
            store.keep(spare)
        students = dict(sorted((disguised(alias, salt), code) for alias, code in codes.items()))
        table = {"format": 1, "salt": salt, "shared": store.shared.code, "students": students}
        write_whole(path, json.dumps(table | {"spares": [s.code for s in spares]}).encode())
    return key


def id_to_ask_for(store: Store) -> str:
    """Return what a student should type. An email address works only if the roster has it."""
    students = set(_on_a_roster(store).values())
    with_an_email = {code for alias, code in _on_a_roster(store).items() if "@" in alias}
    return ANY_ID if with_an_email == students else "student id, not your email address"
