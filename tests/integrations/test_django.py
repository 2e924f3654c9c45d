"""The wrapper under django-elasticsearch-dsl, with real models."""

import pytest

from esrec import Recommender, personalize
from tests import catalogue

pytestmark = pytest.mark.django


@pytest.fixture
def document(engine_url, new_index):
    import django
    from django.conf import settings
    from django.db import connection, models

    settings.configure(
        INSTALLED_APPS=["django_elasticsearch_dsl"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        ELASTICSEARCH_DSL={"default": {"hosts": engine_url}},
    )
    django.setup()
    from django_elasticsearch_dsl import Document
    from django_elasticsearch_dsl.registries import registry

    class Paper(models.Model):
        title, abstract, year = models.TextField(), models.TextField(), models.IntegerField()

        class Meta:
            app_label = "portal"

    @registry.register_document
    class PaperDocument(Document):
        class Index:
            name = new_index

        class Django:
            model, fields = Paper, ("title", "abstract", "year")

        def prepare(self, paper):
            """Version 9.0's own method gives empty documents with the latest clients."""
            return {name: getattr(paper, name) for name in self.Django.fields}

    with connection.schema_editor() as editor:
        editor.create_model(Paper)
    PaperDocument.init()
    Paper.objects.bulk_create(
        Paper(title=a["title"], abstract=a["abstract"], year=a["year"]) for a in catalogue.articles()
    )
    PaperDocument().update(Paper.objects.all(), refresh=True)
    return PaperDocument


def test_a_bound_search_is_personal_and_gives_models(document, cli, new_index):
    from elasticsearch.dsl import connections

    cli("attach", new_index)
    client = connections.get_connection()
    es, rec = personalize(client), Recommender(client, visibility="public")

    def titles(using):
        found = document.search(using=using).query("match", abstract="graph reef aria")[:10]
        return [paper.title.split()[0] for paper in found.to_queryset()]

    for reader, topic in enumerate(("Opera", "Coral")):
        for paper in document.django.model.objects.filter(title__startswith=topic)[:3]:
            rec.record(reader, paper.pk, "view", wait=False)
    rec.flush()
    assert [titles(es.bind(user=reader))[:5] for reader in (0, 1)] == [["Opera"] * 5, ["Coral"] * 5]
    assert titles(es) == titles(client) and len(set(titles(client))) > 1
    assert len(list(document.search(using=es.bind(user=0)).scan())) == 240
