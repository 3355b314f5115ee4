"""A progress bar for terminals and notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Display

from crcdash.compute.progress import Progress, ProgressSink
from crcdash.wording import time_left


@contextmanager
def progress_bar(shown: bool) -> Iterator[ProgressSink]:
    """A sink that draws on standard error. Where that is a file, it gets a line for each stage."""
    console = Console(stderr=True, quiet=not shown)
    animated = shown and (console.is_terminal or console.is_jupyter)
    columns = TextColumn("{task.description:26}"), BarColumn(), TaskProgressColumn()
    display = Display(*columns, "{task.fields[left]}", console=console, transient=True)
    task = display.add_task("Starting", total=1.0, left="")

    notes = {""}

    def draw(progress: Progress) -> None:
        if progress.note not in notes:
            notes.add(progress.note)
            console.print(progress.note, markup=False, highlight=False, soft_wrap=True)
        if not animated and progress.stage != display.tasks[0].description:
            console.print(progress.stage)
        left = time_left(progress.seconds_left)
        display.update(task, description=progress.stage, completed=progress.fraction, left=left)

    with display if animated else nullcontext():
        yield draw
