"""Every spec, and settings for it as an address, a JSON file or a slip of the hand gives them."""

import importlib
import json
import pkgutil
from contextlib import suppress
from dataclasses import MISSING, fields

import cohortshape as cs
from analysis import workflows
from analysis.workflows.spec import Spec

WORDS = ["group", "age", "sex", "patient", "control", "s1", "shape", "sex=F", "pca", "lda", "both"]
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    0.5,
    10**30,
    float("nan"),
    "",
    " ",
    "3",
    "é心",
    "\0",
    "=",
    "{",
    "<b>",
]
PATTERNS = ["{subject}", "{subject}_{phase}", "{subject}{subject}", "*", "{x}", "(", "s{subject}*"]


def every_spec():
    for module in pkgutil.walk_packages(workflows.__path__, f"{workflows.__name__}."):
        importlib.import_module(module.name)
    found = [Spec]
    for kind in found:
        found += [own for own in kind.__subclasses__() if own not in found]
    return found[1:]


def settings_for(kind, rng):
    def value():
        one, other = (rng.choice(rng.choice([WORDS, ODD])) for _ in range(2))
        return rng.choice([one, one, one, [one], [one, other], {str(one): other}])

    needed = [own.name for own in fields(kind) if own.default is own.default_factory is MISSING]
    changed = rng.choices([own.name for own in fields(kind)], k=rng.randint(1, 2))
    return dict.fromkeys(needed, "group") | {name: value() for name in changed}


def spec_trial(kind, rng, study=None):
    """A spec that is accepted survives JSON; with a study, it also runs or is refused."""
    with suppress(cs.InputError):
        spec = kind.from_dict(settings_for(kind, rng))
        assert kind.from_dict(json.loads(spec.to_json())) == spec
        if study is not None:
            assert cs.run(study, spec).n <= len(study.subjects)
        return "accepted"
    return "refused"


def import_trial(folder, rng):
    """Corrections of the right types, with any content, to an import of the blobs."""

    def word():
        return rng.choice([own for own in WORDS + ODD if isinstance(own, str)])

    choices = {
        "pattern": rng.choice([*PATTERNS, word()]),
        "names": {rng.choice([f"{folder.name}/s1.ply", word()]): (word(), word(), word())},
        "rename": {word(): word()},
        "roles": {word(): rng.choice(["lv_endo", "lesion", word()])},
        "labels": {rng.choice([-1, 0, 1, 10**30]): word()},
        "split_parts": rng.random() < 0.5,
        "unit": rng.choice(["mm", "m", "um", word()]),
        "keep": (word(),),
        "vertices": rng.choice([-1, 0, 100, 10**30]),
        "hungarian": True,
        "table": rng.choice(["subjects.csv", word()]),
        "sheet": word(),
        "id_column": word(),
        "types": {word(): rng.choice(["number", "category", "text", word()])},
    }
    with suppress(cs.InputError):
        spec = cs.ImportSpec(**dict(rng.sample(sorted(choices.items()), rng.randint(1, 2))))
        study = cs.read_study(folder, spec=spec)
        assert all(map(study.label_of, study.structures))
        return "accepted"
    return "refused"
