"""The commands of a team instance: its cluster, its accounts and its backups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from crcdash.cli.failures import plain_failures
from crcdash.errors import RunFailedError
from crcdash.wording import counted

if TYPE_CHECKING:
    from crcdash.service.accounts import Accounts

users = typer.Typer(
    help="Manage the accounts of a server that needs a login.", no_args_is_help=True
)

Name = Annotated[str, Argument(metavar="NAME")]
Choose = Annotated[bool, Option("--choose", help="Type a password, instead of getting one.")]
_ROLES = "admin|member|guest"


def certificates(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Make a cluster's TLS certificate and key, unless the folder has them."""
    from crcdash.compute.cluster.certificates import make_certificates

    with plain_failures():
        verb = "Made" if make_certificates(folder) else "Kept"
        typer.echo(f"{verb} the certificate in {folder}. Set CRCDASH_TLS to that folder.")


def scheduler(
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535)] = 8786,
) -> None:
    """Start a Dask scheduler, with the certificate in CRCDASH_TLS."""
    from crcdash.compute.cluster.nodes import run_scheduler

    with plain_failures():
        run_scheduler(host, port, lambda address: typer.echo(f"The scheduler is at {address}"))


def worker(
    address: Annotated[str, Argument(metavar="ADDRESS", help="Such as tls://host:8786.")],
    count: Annotated[
        int | None, Option(metavar="N", min=1, help="Default: the cores, up to 8.")
    ] = None,
    name: Annotated[str | None, Option(metavar="N", help="Default: the machine's.")] = None,
) -> None:
    """Lend this machine's cores to a scheduler, with the certificate in CRCDASH_TLS."""
    from crcdash.compute.cluster.nodes import run_workers
    from crcdash.compute.workers import local_worker_count

    with plain_failures():
        count = count or local_worker_count()
        run_workers(address, count, name, lambda _: typer.echo("A worker has joined"))


def backup(file: Annotated[Path, Argument(metavar="FILE.zip")]) -> None:
    """Save every run and account to one file. The server may keep running."""
    from crcdash.io.tables import check_output_file
    from crcdash.service.backup import back_up
    from crcdash.service.store import RunStore

    with plain_failures():
        check_output_file(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        runs, missed = back_up(RunStore(), file)
        typer.echo(f"Saved {counted(runs, 'run')} to {file}")
        if missed:
            raise RunFailedError("\n".join(f"The backup lacks {what}." for what in missed))


def restore(file: Annotated[Path, Argument(metavar="FILE.zip")]) -> None:
    """Put a backup into a new CRCDASH_HOME."""
    from crcdash.compute.home import home_folder
    from crcdash.service import backup

    with plain_failures():
        runs = backup.restore(file, home_folder())
        typer.echo(f"Restored {counted(runs, 'run')} to {home_folder()}")


def _accounts() -> "Accounts":
    from crcdash.service.store import RunStore

    return RunStore().accounts


def _chosen(choose: bool) -> str | None:
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True) if choose else None


@users.command()
def add(
    name: Name, role: Annotated[str, Option(metavar=_ROLES)] = "member", choose: Choose = False
) -> None:
    """Add an account, and print its password."""
    with plain_failures():
        password = _accounts().add(name, role, _chosen(choose))
    typer.echo(f"Added {name}" if choose else f"Added {name}, with the password {password}")


@users.command()
def password(name: Name, choose: Choose = False) -> None:
    """Give an account a new password."""
    with plain_failures():
        new = _accounts().set_password(name, _chosen(choose))
    typer.echo(f"{name} has a new password" if choose else f"{name} has a new password: {new}")


@users.command()
def role(name: Name, role: Annotated[str, Argument(metavar=_ROLES)]) -> None:
    """Change what an account may do."""
    with plain_failures():
        _accounts().set_role(name, role)


@users.command()
def remove(name: Name) -> None:
    """Remove an account. Its runs stay."""
    with plain_failures():
        _accounts().remove(name)


@users.command("list")
def list_users() -> None:
    """List the accounts."""
    with plain_failures():
        for account in _accounts().all():
            typer.echo(f"{account.name}\t{account.role}")
