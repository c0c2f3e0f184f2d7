"""Which problem each id gets from the one handout. A table that was handed out never changes."""

import hashlib
import itertools
import json

from gpikit_assignments.coursekit.problems import ANY_ID, disguised

from ...common.files import write_whole
from .store import Store, draw_variant

SPARES = 24  # for those who enrol late
SPARE = "spare "


def _codes_on_a_roster(store: Store) -> dict[str, str]:
    """Return the code of each student's variant, by every name that a roster gave them.

    Numbered variants (001, 002, ...) may be an exam's, and stay out.
    """
    codes = {filed.student: filed.code for filed in store.current_variants()}
    with_another_name = {id for alias, id in store.aliases.items() if alias != id.casefold()}
    for number in itertools.count(1):
        id = f"{number:03}"
        if id not in codes or id in with_another_name:
            break
        del codes[id]
    return {alias: codes[id] for alias, id in store.aliases.items() if id in codes}


def current_table(store: Store) -> str:
    """Return the key of the class's table, and store the table if it is new.

    A course without a roster of variants has no table, and its key is empty.
    """
    codes = _codes_on_a_roster(store)
    if not codes:
        return ""
    homework = store.homework
    salt = hashlib.sha256(f"salt {homework.secret} {homework.name}".encode()).hexdigest()[:16]
    basis = json.dumps([salt, codes, store.shared.code], sort_keys=True)
    key = hashlib.sha256(basis.encode()).hexdigest()[:10]
    path = store.staff / "tables" / f"{key}.json"
    if not path.exists():
        students = sorted((disguised(alias, salt), code) for alias, code in codes.items())
        table = {
            "format": 1,
            "salt": salt,
            "shared": store.shared.code,
            "students": dict(students),
            "spares": _keep_spares(store),
        }
        write_whole(path, json.dumps(table).encode())
    return key


def _keep_spares(store: Store) -> list[str]:
    """Draw and store the spare problems, and return their codes."""
    spares = [draw_variant(store.homework, f"{SPARE}{index + 1}") for index in range(SPARES)]
    for spare in spares:
        store.keep(spare)
    return [spare.code for spare in spares]


def id_to_ask_for(store: Store) -> str:
    """Return what a student should type. An email address works only if the roster has it."""
    codes = _codes_on_a_roster(store)
    with_an_email = {code for alias, code in codes.items() if "@" in alias}
    if with_an_email == set(codes.values()):
        return ANY_ID
    return "student id, not your email address"
