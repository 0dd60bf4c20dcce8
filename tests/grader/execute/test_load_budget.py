from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.load_budget import LoadBudget, StatementPlace


def test_loads_that_we_throw_away_cost_a_slow_notebook_nothing():
    refunded, charged = LoadBudget(Limits()), LoadBudget(Limits())
    for _ in range(40):
        for budget in (refunded, charged):
            budget.finished(StatementPlace(0, 0, "fit()"), 0.9)
        refunded.refund()
        charged.restart()
    assert (refunded.declarations_only, charged.declarations_only) == (False, True)
