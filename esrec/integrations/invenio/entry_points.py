"""Hold what any Invenio loads once esrec is installed beside it. Without `ESREC_ENABLED` it imports nothing more."""

from typing import Any

import click
from flask import Flask, current_app
from flask.cli import with_appcontext

from esrec.cli.main import Commands

FOR_A_PORTAL = (
    *("doctor", "status", "embed", "experiment", "tune", "evaluate"),
    *("feedback", "profile", "search", "recommend"),
)


def finalize_app(app: Flask) -> None:
    if app.config.get("ESREC_ENABLED"):
        from esrec.integrations.invenio.extension import Extension
        from esrec.integrations.invenio.routes import add_routes

        Extension(app)
        add_routes(app)


class _PortalCommands(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(FOR_A_PORTAL)


@click.group("esrec", cls=_PortalCommands)
@with_appcontext
@click.pass_context
def commands(context: Any) -> None:
    """Run esrec's commands on this portal's index, through its own connection."""
    if "esrec" not in current_app.extensions:
        raise click.ClickException("Set ESREC_ENABLED = True in invenio.cfg first.")
    context.obj = current_app.extensions["esrec"].settings
