"""True/false statements: the bank, drawing a block of four, and scoring it."""

from gabarito.exercises.fixed import BLOCK_SIZE
from gabarito.question_bank.bank import Bank, Statement
from gabarito.question_bank.drawing import draw_block
from gabarito.question_bank.scoring import Answer, BlankRule, rule_text, score_block

__all__ = ["BLOCK_SIZE", "Answer", "Bank", "BlankRule", "Statement", "draw_block", "rule_text", "score_block"]
