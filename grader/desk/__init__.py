"""The hand-in desk behind `gabarito serve`: links, rules, receipts, saved answers and judging. It knows no HTTP."""
