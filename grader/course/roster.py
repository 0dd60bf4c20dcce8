"""Who is enrolled."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""


def read_roster(path: Path) -> dict[str, Student]:
    with path.open(encoding="utf-8-sig") as file:
        return {row["id"]: Student(row["id"], row["name"], row["email"]) for row in csv.DictReader(file)}
