import importlib
import pkgutil
from string import Formatter

import personas
from bot.models import writer
from personas.llm.replies import Flaw
from personas.llm.small_profile import SMALL
from personas.llm.templates import Template


def templates():
    found = pkgutil.walk_packages(personas.__path__, "personas.")
    for module in (writer, *(importlib.import_module(each.name) for each in found)):
        for value in vars(module).values():
            values = value.values() if isinstance(value, dict) else [value]
            yield from (each for each in values if isinstance(each, Template))


def test_each_of_the_small_profiles_texts_replaces_one_template():
    names = [each.name for each in set(templates())]

    assert len(names) == len(set(names))
    assert set(SMALL.texts) <= {*names, *(f"advice.{flaw.name}" for flaw in Flaw)}


def test_no_template_for_a_capable_model_holds_it_to_a_few_sentences_or_one_person():
    for template in templates():
        words = " ".join(literal for literal, *_ in Formatter().parse(template.text))
        assert "short sentences" not in words
        assert "first person" not in words
