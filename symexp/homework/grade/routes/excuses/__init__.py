"""What may be done in one step, though it looks like a leap: the working is in sight, or a standard result is quoted.

Each rule is given the step, and the right steps before it that are no leaps.
"""

from symexp.homework.grade.routes.excuses import bayes, in_sight, lemmas, quoted, recognised

EXCUSES = (
    in_sight.is_about_to_cancel,
    in_sight.puts_in_the_density,
    in_sight.puts_in_the_joint,
    in_sight.has_yet_to_split,
    in_sight.writes_out_the_terms,
    in_sight.splits_by_the_hidden_value,
    in_sight.holds_term_by_term,
    lemmas.adds_up_the_cases,
    lemmas.follows_from_lemmas,
    lemmas.restates_a_bound,
    lemmas.averages_a_ratio,
    lemmas.differentiates_the_normaliser,
    lemmas.averages_the_score,
    lemmas.differentiates_a_sum,
    lemmas.puts_in_a_lemma,
    lemmas.reads_off_a_moment,
    lemmas.reads_off_a_slope,
    lemmas.integrates_the_slope,
    lemmas.works_on_a_formula,
    quoted.quotes_the_variance,
    quoted.quotes_a,
    quoted.quotes_a_general_result,
    quoted.quotes_a_generator,
    quoted.quotes_the_score,
    quoted.conditions_on_the_first_trial,
    quoted.recalls_a_sum,
    recognised.spots_a_density,
    recognised.changes_the_variable,
    bayes.puts_in_the_laws,
    bayes.weighs_each_case,
    bayes.applies_bayes_rule,
    bayes.averages_the_posterior,
)
