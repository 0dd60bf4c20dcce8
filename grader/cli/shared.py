"""What several commands need."""

from pathlib import Path

import click

from gabarito import grader
from gabarito.grader.api.accounts import Section
from gabarito.grader.api.accounts import shown as shown


def open_assignment(name: str) -> "tuple[grader.Course, grader.Assignment]":
    course = grader.Course.find()
    return course, course.assignment(name)


def save(path: Path, content: bytes | str) -> None:
    from gabarito.grader.course.outputs import write_output

    write_output(path, content, grader.Course.around())


def print_account(account: list[Section], most: int | None = None) -> None:
    """Lists are cut after `most` lines, except one of changed grades."""
    for section in (each for each in account if each.lines):
        lines = [printable(line) for line in section.lines]
        if section.title and most and section.tone != "change" and len(lines) > most:
            lines[most:] = [f"and {len(lines) - most} more, in the report and in --json"]
        if section.title:
            click.echo("\n  ".join([f"{section.title}:", *lines]))
        else:
            click.echo("\n".join(lines), err=section.tone in ("warning", "fault"))
        if section.advice:
            click.echo(section.advice)


def printable(text: str) -> str:
    # Notices quote students' files, which could hold terminal escapes.
    return "".join(character if character.isprintable() else " " for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
