import pytest

from esrec.types.people import person_key, surname


@pytest.mark.parametrize(
    ("names", "family", "key"),
    [
        (["Rao, Kiran V.", "Kiran V. Rao", "Kiran Rao"], "rao", "kiran rao"),
        (["Rao KV", "Rao K V", "Rao, K.", "K. V. Rao"], "rao", "k rao"),
        (["Lindé-Berg, Sara", "Sara Linde-Berg"], "berg", "sara lindeberg"),
        (["王岚"], "王岚", "王岚"),
    ],
)
def test_one_person_in_any_form(names, family, key):
    assert {(surname(name), person_key(name)) for name in names} == {(family, key)}
