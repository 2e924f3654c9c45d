import pytest

from esrec.types.identity import fingerprint, plain_fingerprint
from esrec.types.people import person_key, surname


@pytest.mark.parametrize(
    ("names", "family", "key"),
    [
        (["Rao, Kiran V.", "Kiran V. Rao", "Kiran Rao"], "rao", "kiran rao"),
        (["Rao KV", "Rao K V", "Rao, K.", "K. V. Rao"], "rao", "k rao"),
        (["Lindé-Berg, Sara", "Sara Linde-Berg"], "berg", "sara lindeberg"),
        (["王岚", "王嵐"], "王岚", "王岚"),
        (["Walter T. Penrose Jr.", "Penrose, Walter T., Jr.", "Prof. Walter Penrose III"], "penrose", "walter penrose"),
        (["Penrose, Jr., Walter", 'Walter "Wally" Penrose II', "Walter Penrose, PhD, MD"], "penrose", "walter penrose"),
        (["Ivanov II", "Ivanov, IV", "I. I. Ivanov"], "ivanov", "i ivanov"),
        (["Md. Rahman", "Rahman, Md. Saidur", "Dr. Md. Rahman"], "rahman", "md rahman"),
        (["Penrose WT Jr", "Penrose Jr., W."], "penrose", "w penrose"),
        (["Sørensen, Paweł", "Pawel Sorensen"], "sorensen", "pawel sorensen"),
        (["Yılmaz, Đorđe", "Dorde Yilmaz"], "yilmaz", "dorde yilmaz"),
        (["van der Kolk, Anneke", "Kolk, Anneke van der", "Anneke van der Kolk"], "kolk", "anneke kolk"),
    ],
)
def test_one_person_in_any_form(names, family, key):
    assert {(surname(name), person_key(name)) for name in names} == {(family, key)}


@pytest.mark.parametrize(
    ("author", "stored"),
    [("Łukasiewicz, Paweł", "1d3b97759fa7869b2b6b"), ("Walter T. Penrose Jr.", "ff08c2e73e19cb2485be")],
)
def test_a_fingerprint_stays_what_released_versions_stored(author, stored):
    article = {"title": "Barges", "year": 2020, "authors": [author]}
    assert fingerprint(article) == stored != plain_fingerprint(article)
