"""A student's own scanned answer pages, for their feedback."""

from base64 import b64encode

from gabarito.grader.course.scanned import SCANS_FOLDER, ShownPage, picture_path, read_scanned
from gabarito.grader.keep.snapshot import AssignmentSnapshot


def scanned_pages(snapshot: AssignmentSnapshot, student: str) -> list[tuple[ShownPage, str]]:
    """Each with its picture as a data URL. A course may have been archived without its scans."""
    if student not in snapshot.collected.paper_marks:
        return []
    folder = snapshot.course.collected_folder(snapshot.assignment.name) / SCANS_FOLDER
    paths = (
        (each, picture_path(folder, each.picture)) for each in read_scanned(snapshot.autograded_folder(student)).pages
    )
    return [
        (each, f"data:image/jpeg;base64,{b64encode(path.read_bytes()).decode()}")
        for each, path in paths
        if path.exists()
    ]
