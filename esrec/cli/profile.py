"""esrec profile."""

import click

from esrec.cli.common import counted, json_option, print_json, settings_options
from esrec.cli.tables import weights_line
from esrec.config import Settings
from esrec.recommender import Recommender


@click.group()
def profile() -> None:
    """Show, set, export or delete one reader."""


@profile.command()
@click.argument("user")
@json_option
@settings_options
def show(settings: Settings, user: str, as_json: bool) -> None:
    """Show a reader's weights, where they came from, and their main terms."""
    summary = Recommender(config=settings).profile(user)
    if as_json:
        print_json(summary)
        return
    click.echo(f"{user}: {counted(summary.events, 'event')} on {counted(summary.articles, 'article')}")
    click.echo(weights_line(summary.weights, summary.weights_source))
    if summary.stated_interests:
        click.echo(f"Stated interests: {'; '.join(summary.stated_interests)}")
    for number, terms in enumerate(summary.terms, 1):
        click.echo(f"Interest {number}: {', '.join(terms)}")
    for entry in summary.library[:5]:
        click.echo(f"  {entry.action:<9}{entry.rating or '':<2} {(entry.article or {}).get('title', entry.id)}")


@profile.command("set")
@click.argument("user")
@click.option(
    "--weights", "--preset", "-w", metavar="A=1,B=2", help="Weights or a preset. '' returns to learned weights."
)
@click.option(
    "--interest", "--interests", "interests", multiple=True, help="A topic in words. Repeatable. '' clears them."
)
@settings_options
def set_(settings: Settings, user: str, weights: str | None, interests: tuple[str, ...]) -> None:
    """State a reader's weights or interests. Learning never overwrites them."""
    if weights is None and not interests:
        raise click.UsageError("Give --weights or --interest.")
    Recommender(config=settings).set_profile(user, weights=weights, interests=interests or None)
    click.echo("Saved.")


@profile.command()
@click.argument("user")
@settings_options
def export(settings: Settings, user: str) -> None:
    """Print everything held on a reader, as JSON."""
    print_json(Recommender(config=settings).export_profile(user))


@profile.command()
@click.argument("user")
@settings_options
def delete(settings: Settings, user: str) -> None:
    """Delete a reader's events and profile, and with them their part in co-reading."""
    click.echo(f"Deleted the profile and {counted(Recommender(config=settings).delete_profile(user), 'event')}.")
