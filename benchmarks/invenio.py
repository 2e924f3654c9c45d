"""Time a signed-in reader on a real InvenioRDM, with and without esrec: .ci/invenio python -m benchmarks.invenio"""

import random
import time
from functools import partial

import click

from benchmarks.timing import print_heading, print_row, race
from esrec.types.text import words_in
from tests.integrations.invenio import Portal, serving

READER = "reader11"
LIBRARY_SIZE = 30
WITH, WITHOUT = "with esrec", "without"


def search(portal: Portal, title: str) -> None:
    portal.get("/api/records", READER, q=" ".join(words_in(title)[:4]))


def view(portal: Portal, id: str) -> None:
    portal.get(f"/api/records/{id}", READER)


@click.command()
@click.option("--rounds", default=100, show_default=True)
def main(rounds: int) -> None:
    """Two servers share the portal's database and index. Each has one worker, which also stores its queued views."""
    chance = random.Random(5)
    with serving(workers=1) as ours, serving(workers=1, has_esrec=False) as theirs:
        public = [record for record in ours.records if record["kind"] == "public"]
        for record in chance.sample(public, LIBRARY_SIZE):
            view(ours, record["ids"][0])
        time.sleep(5)
        print_heading()
        rows = {
            "`GET /api/records?q=`": (search, [record["title"] for record in public]),
            "`GET /api/records/ID`": (view, [record["ids"][0] for record in public]),
        }
        for name, (ask, inputs) in rows.items():
            times = race(
                {WITH: partial(ask, ours), WITHOUT: partial(ask, theirs)}, chance.choices(inputs, k=2 * rounds)
            )
            print_row(name, "Without esrec", times[WITH], times[WITHOUT])


if __name__ == "__main__":
    main()
