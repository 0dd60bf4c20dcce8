"""What the feedback of a paper exam has of its own: the boxes' labels, and the student's scanned pages."""

from base64 import b64encode

from gabarito.grader.assign.paper.boxes import boxes_of
from gabarito.grader.course.scanned import SCANS_FOLDER, ShownPage, picture_path, read_scanned
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.kinds.question import Question
from gabarito.grader.publish.feedback.cards import Card


def show_as_on_paper(cards: list[Card], questions: list[Question]) -> None:
    """The student never saw the notebook that holds their answers, nor the names of its fields."""
    by_id = {question.id: question for question in questions if not question.fault}
    for card in (card for card in cards if card.id in by_id):
        question = by_id[card.id]
        labels = {box.field: box.label(question.language) for box in boxes_of(card.number, question)}
        for row in card.explanation.rows:
            row.name = labels.get(row.name, row.name)
        card.scan, card.added = next((cell.prose for cell in card.added), None), []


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
