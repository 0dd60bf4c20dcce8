"""Opens a `result.json` of format 1, in which an override took the place of the judged score."""

from typing import Any


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    """The same result in format 2: items have their judged scores again, and the rulings are kept apart."""
    overridden = [item for item in old["items"] if item.get("judged_score") is not None]
    reason = old.get("override_reason")
    # Under an override of the total, the stored penalty was only a way to make nbgrader show that total.
    penalties = {} if reason else old["late_penalties"]
    rulings = {
        "lateness": {"seconds": old["seconds_late"], "penalties": penalties},
        "item_overrides": {
            item["id"]: {"score": item["score"], "reason": item["override_reason"]} for item in overridden
        },
        "total_override": {"score": old["score"], "reason": reason} if reason else None,
    }
    items = [item | {"score": item["judged_score"]} if item in overridden else item for item in old["items"]]
    return old | {"format": 2, "items": [item | _facts_of_kind(item) for item in items], "rulings": rulings}


def _facts_of_kind(item: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left these to be worked out from the item's kind."""
    blanks = 0
    if item["kind"] == "true_false" and item["score"] < 0:
        blanks = sum(part["verdict"] == "blank" for part in item["parts"])
    elif item["kind"] == "true_false" and 0 < item["score"] < item["max_score"]:
        blanks = round((1 - item["score"] / item["max_score"]) * 5)  # Each took a fifth off.
    return {"score_reveals_key": item["kind"] in ("exercise", "true_false"), "costly_blanks": blanks}
