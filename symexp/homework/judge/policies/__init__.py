"""The reasons to leave a step unchecked although its numbers came out one way or the other. Each has a name.

A policy gives the reason that a student is told, or nothing. They are tried in the order of the two lists here.
"""

from collections.abc import Callable

from symexp.homework.judge.policies import allowances, blind_spots, flukes, grounds, hypotheses
from symexp.homework.judge.policies.case import Case

Policy = Callable[[Case], str | None]


AGAINST_RIGHT: list[Policy] = [
    flukes.unusual_reach,
    blind_spots.nothing_random,
    blind_spots.lost_subscript,
    flukes.misfit,
    flukes.hardly_defined,
    flukes.undefined_integrand,
    flukes.attained_bound,
    flukes.only_if_positive,
    flukes.only_if_many,
    flukes.bound_on_a_chance,
    flukes.unstated_dependence,
    flukes.both_flat,
    flukes.zero_ratio,
    flukes.only_at_optimum,
    flukes.at_its_own_estimate,
    flukes.only_for_numbers,
    flukes.size_of_one,
]


AGAINST_WRONG: list[Policy] = [
    grounds.mended_brackets,
    allowances.iteration,
    blind_spots.not_computed,
    blind_spots.doubtful_reading,
    blind_spots.unknown_range,
    blind_spots.nothing_random,
    blind_spots.lost_subscript,
    blind_spots.other_notation,
    blind_spots.complex_numbers,
    blind_spots.described_in_words,
    blind_spots.law_in_words,
    blind_spots.misread_shapes,
    blind_spots.mean_over_data,
    blind_spots.beyond_the_sample,
    blind_spots.second_draw,
    blind_spots.own_parameter,
    blind_spots.other_variable,
    allowances.data_not_given,
    allowances.requirement,
    allowances.numbers_in_words,
    allowances.numbers_put_in,
    allowances.rounding,
    allowances.hedged,
    allowances.special_case,
    blind_spots.undeclared_symbol,
    hypotheses.unstated_hypothesis,
    hypotheses.unstated_range,
    hypotheses.unwritten_parameter,
    hypotheses.which_member,
    allowances.proportional_in_one,
    allowances.dropped_constant,
    allowances.other_convention,
    allowances.estimating_equation,
    blind_spots.one_observation,
    blind_spots.whole_sample,
    blind_spots.other_stationary_points,
    blind_spots.smaller_sizes,
    blind_spots.off_the_simplex,
    blind_spots.second_meaning,
    blind_spots.unfamiliar_words,
    grounds.inferred_claim,
    grounds.other_estimator,
    grounds.no_claim,
    grounds.doubted_line,
    grounds.drawn_from_a_doubt,
    grounds.failed_only_alone,
    grounds.no_grounds,
    blind_spots.idle_derivative,
    grounds.poorly_followed,
]


def doubt_about(case: Case) -> tuple[str, str] | None:
    """The name of the first policy that applies, and its reason."""
    for policy in AGAINST_RIGHT if case.finding.holds else AGAINST_WRONG:
        if reason := policy(case):
            return policy.__name__, reason
    return None
