"""Define the `esrec` command. A subcommand's module is imported only when it runs, so that `--help` is quick."""

from importlib import import_module
from typing import Any, NamedTuple

import click

from esrec.errors import EsrecError


class Entry(NamedTuple):
    module: str
    summary: str
    example: str  # of its arguments


SECTIONS = {
    "Find articles": {
        "search": Entry("recommend", "Search by words, an author, a title or a DOI.", "'graph layout' --years 2015-"),
        "recommend": Entry(
            "recommend", "Recommend articles for a reader, liked articles or a text.", "--user ann --new 7d"
        ),
        "show": Entry("recommend", "Show one article.", "10.1109/tvcg.2011.185 --format bibtex"),
        "demo": Entry("demo", "Try esrec on a sample catalogue, or on your files.", "--serve"),
    },
    "Fill the catalogue": {
        "index": Entry("catalog", "Add or update articles from export files.", "scopus.csv library.bib"),
        "harvest": Entry(
            "harvest",
            "Fetch articles from OAI-PMH or OpenAlex, and keep them up to date.",
            "openalex --around library.bib",
        ),
        "convert": Entry("reading", "Print a file's articles as esrec reads them.", "scopus.csv"),
        "embed": Entry("catalog", "Prepare new and changed articles for ranking by meaning.", "--index records"),
    },
    "Correct the catalogue": {
        "correct": Entry("catalog", "Set an article's fields, whatever its sources say.", "10.5555/tl.1 year=2019"),
        "remove": Entry("catalog", "Remove articles, and keep them out.", "10.5555/tl.2"),
        "edits": Entry("catalog", "List the corrections and removals.", "--json"),
        "undo": Entry("catalog", "Take back a correction or a removal.", "10.5555/tl.2"),
        "reindex": Entry("catalog", "Rebuild the catalogue while searches go on, or roll back.", "--rollback"),
    },
    "Readers": {
        "feedback": Entry("readers", "Record, import or withdraw what readers did.", "import --user ann library.bib"),
        "profile": Entry(
            "readers",
            "Show, set, export or delete a reader's profile and library.",
            "set ann --add-interest 'colour maps'",
        ),
    },
    "Improve the ranking": {
        "tune": Entry("evaluate", "Fit the default weights to your readers.", "--readers 500"),
        "evaluate": Entry("evaluate", "Compare ranking methods on held-out events.", "--figures out"),
        "experiment": Entry("experiment", "Compare two rankings on real visitors.", "start first --treatment latest"),
    },
    "Serve and check": {
        "serve": Entry("servers", "Serve the page, the feeds and the HTTP API.", "--open"),
        "attach": Entry(
            "portal",
            "Write esrec.toml for an index that you already have.",
            "records --url https://search.example.org:9200",
        ),
        "proxy": Entry("portal", "Re-rank a portal's searches on their way to the engine.", "--port 9201"),
        "status": Entry("status", "Say what the catalogue holds, and how it is being used.", "--json"),
        "doctor": Entry("portal", "Check the set-up, and say how to fix what is wrong.", "--config portal.toml"),
        "engine": Entry("servers", "Start, stop or inspect the local engine.", "stop"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
EXTRAS = {
    "aiohttp": "server",
    "cryptography": "server",
    "fastapi": "server",
    "jwt": "server",
    "prometheus_client": "server",
    "uvicorn": "server",
    "httpx2": "harvest",
    "matplotlib": "plots",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"esrec.cli.{COMMANDS[cmd_name].module}"), cmd_name)
        command.epilog = f"\b\nExample:\n  {_example(ctx, cmd_name)}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = self.list_commands(ctx)
        for title, section in SECTIONS.items():
            if names := [name for name in section if name in listed]:
                with formatter.section(title):
                    for name in names:
                        formatter.write(f"  {name:<12}{section[name].summary}\n")
                        formatter.write(click.style(f"  {'':<12}$ {_example(ctx, name)}", dim=True) + "\n")

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command. This is the one place where an error becomes a line of text and an exit status."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (EsrecError, OSError) as error:
            from esrec.cli.common import printable

            raise click.ClickException(printable(str(error))) from None
        except ModuleNotFoundError as error:
            if extra := EXTRAS.get(error.name or ""):
                raise click.ClickException(
                    f"This needs the '{extra}' extra: run pip install '.[{extra}]' in esrec's folder."
                ) from None
            raise


def _example(ctx: click.Context, name: str) -> str:
    return f"{ctx.command_path} {name} {COMMANDS[name].example}"


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="esrec")
def main() -> None:
    """Personalised, explained scholarly search and recommendations."""
