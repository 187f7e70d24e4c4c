"""Every cue that symexp takes from words. A cue that is missed may cost a verdict, and never makes a step wrong."""

import re
from collections.abc import Iterator
from enum import Enum


class Cue(Enum):
    """Patterns over prose, in which each inline formula stands as $...$."""

    # Before a formula
    DEFINING = (
        r"\b(?:let|define\w*|denot\w+|writ(?:e|ing)|put|call|introduc\w+|abbreviat\w+)\b"
        r"|\bthe function\W*$|^with(?: \w+){0,2}\W*(?:\$.*)?$"
    )
    CONCLUDING = r"\b(?:then|hence|thus|therefore|so|gives?|yields?|get|obtain|follows that)(?: for \$[^$]*\$)?\W*$"
    FOUND = (
        r"\b(?:m(?:ax|in)im\w+(?: \$[^$]*\$)?|conjugate|dual|MLE|(?:MAP|ML|likelihood) estimat\w+"
        r"|(?:predictive|posterior)(?: density)?|mode|median|quantile|stationary(?: point)?|optimum is|solution"
        r"|Jeffreys\S* (?:prior|rule)(?: for [\w$ ]+?)?)"
        r" (?:is(?: at)?|at|gives)(?: then| thus| therefore)?\W*$|^solving\b|\bsolves\b.*\bso\W*$"
        r"|\b(?:peaks|vanishes|occurs|attained|reached|largest|smallest|least|zero|m(?:ax|in)imi[sz]ed over \S+) at\W*$"
        r"|\b(?:m(?:ax|in)imi[sz]er|root) of\b.* is\W*$"
    )
    MARGINALLY = r"\bmarginally\W*$"
    CASE = (
        r"\b(?:for(?: all| every| each)?|if|when\w*|while|at|case|assum\w+|suppos\w+"
        r"|provided|given|iff|setting|equating)(?: that)?\W*$"
    )
    SUBJECT_TO = r"\b(?:subject to|such that|s\.t\.|constraint(?: is)?)\W*$"
    PASSING = r"\b(?:for|if|when\w*|while|at|case|or)\W*$"
    SUPPOSING = r"\b(?:if|when|whenever|suppos\w+|assum\w+|provided|as long as|unless|otherwise|in the case)\b"
    CONSTRAINING = (
        r"\b(?:ortho\w+|perpendicular|idempotent|(?<!off-)diagonal(?! (?:entr|elem|term))|triangular|projection"
        r"|(?:hat|stochastic|rotation|permutation|centering) matri|skew-symm|commut\w+|eigen\w+|cholesky"
        r"|(?:un)?correlated|distinct\b|eliminat"
        r"|cent(?:e?red)|standardi[sz]ed|whitened|zero[ -]mean|mean[ -]zero|unit (?:rate|variance|norm|length|scale)"
        r"|(?:standard|special|symmetric|balanced) case|given that (?!\$)|copies|spins?\b|rademacher"
        r"|(?:first|second|leading)[ -]order(?! (?:cond|deriv|partial|optim|moment))|for (?:small|large)|asymptotic"
        r"|approximat|stirling|taylor|(?:sums?|adds? up) to (?:zero|\$0)|\$ (?:sum|add up) to (?:one|\$?1)"
        r"|the reference|intercept[ -]only|null model|(?:no|without) (?:an |any )?(?:intercept|covariates|inputs)"
        r"|in (?:one|two|three) dimension|null hypothesis|(?<!un)(?:restricted|constrained) to|profile|self-connect"
        r"|tight\b|after the e\W?step|optimal \$q|constant base measure)|\$q\$ (?:is |be )?the posterior"
    )
    OF_A_MODEL = r"spin|dimension"  # Those of the words above that a given model has already settled.
    UNCONSTRAINED = r"\b(?:un(?:constrained|restricted)|interior)\b"
    ASIDE = (
        r"\b(?:unlike|contrast\w*|other models?|different model|not necessarily(?! symm)"
        r"|tempting|would be|in general\W+not)\b"
    )
    ALTERNATIVE = r"^\W*or\W*$"
    OPERATING = r"\btak(?:e|ing) (?:the |its )?(?:natural )?(?:log|deriv|gradient)|differentiat|exponentiat"
    RESTATING = r"\b(?:equivalently|rewrit\w+|rearrang\w+|expand\w*|simplif\w+|in other words|that is)\b"
    GENERALISING = r"\b(?:general\w*|combin\w+|both|together|either)\b"
    DROPPING = (
        r"\b(?:up to|ignor\w+|drop\w*|omit\w*|neglect\w*|discard\w*|(?:additive|normali\w+|irrelevant) constants?)\b"
    )
    # About the optimum
    AT_OPTIMUM = (
        r"\bat (?:the |an? |any |this |that |its )?(?:\w+[ -]){0,3}?"
        r"(?:optim|maxim|minim|stationary|critical|mle\b|solution|convergence|fixed point)"
        r"|\b(?:set|setting|sets|equat\w+|put\w*)\b[^.]{0,80}\b(?:zero|0)\b"
        r"|\bstationarity|first-order condition|\bvanish|\bestimat\w+[^.]{0,40} (?:solves|satisfies)\W*$"
    )
    EVERYWHERE = (
        r"\beverywhere\b|\bfor (?:all|every|any) (?:values? of )?(?:the parameters?\b|\$([A-Za-z]+)\$)"
        r"|\bis (?:jointly |strictly )?con(?:cave|vex)\b(?! (?:at|near|there)|.*m(?:ax|in)imi[sz]ed)"
    )
    MAXIMUM_LIKELIHOOD = (
        r"\bMLEs?\b|maximum[ -]likelihood|\bML\b|\bM[ -]?step\b|\bMAP\b|posterior mode|\bm(?:ax|in)imi[sz]"
    )
    OTHER_ESTIMATOR = (
        r"of moments|moments? estimat|\bMOM\b|plug-in|\b(?:unbiased|Bayes|shrinkage|ridge) estimat"
        r"|\bsmooth|correction|posterior mean|pseudo-?count"
    )
    VARYING = (
        r"(?:depend\w*|involv\w+|contain\w*|free of|without|respect to|constant in|functions? of|terms with)"
        r"((?:[^.$]{0,12}\$[^$]+\$)+)"
    )
    # What a formula is called
    LOG_LIKELIHOOD = r"\blog\W{0,2}likelihood\b|logarithm of the likelihood"
    LIKELIHOOD = r"\blikelihood\b"
    NEGATED = r"\bneg(?:ative|ated|\.)|\bminus\b|\bNLL\b"
    LOSS = r"\bloss\b|\bcost\b|\bminimi|entropy|\berror\b|\bdeviance"
    AVERAGED = r"\b(?:averaged?|mean|normali[sz]ed) (?:negative )?log"
    OTHER_OBJECTIVE = (
        r"regulari|penal|posterior|expected|lagrang|bound|weighted|marginal|profile|ratio|pseudo"
        r"|prior (?:times|and)|log.prior|imi[sz]ing\W*$"
    )
    LAGRANGIAN = r"lagrang|multiplier"
    ENTROPY = r"\bentropy\b"
    FISHER = r"\bFisher\b|\binformation\b"
    OBSERVED = r"\bobserved (?:Fisher )?information"
    FISHER_OF_ONE = r"\binformation (?:\w+ ){1,2}(?:one|(?:a )?single) |\binformation per "
    FISHER_OF_ALL = r"\binformation (?:\w+ ){1,2}(?:the (?:whole |entire |full )?sample|a sample|\$[nN]\$)"
    COMPLETE = r"\bcomplete"
    NAMING_A_PART = r"likelihood|partition|normali[sz]|cumulant|statistic|base measure"
    SCORE = r"\bthe score(?: function)? is\W*$"
    SUMMARY = r"(?:^|[,:$] |\b(?:so|then|hence|thus|and) )(?:the|its) (?:differential )?([a-z -]+?) is\W*$"
    SAMPLE = r"\bsample|\bobservations|\bi\.?i\.?d\b"
    DENSITY = r"\b(?:density|densities|pdf|pmf|mass|prior|distribution)\b|p\.[dm]\.f"
    NATURAL = r"\bnatural\b|\bcanonical\b|exponential family"
    PRIOR = r"\bprior\b"
    ENERGY = r"\benergy\b|error function"
    # What a symbol is said to be
    DISTRIBUTION = r"\b(?:distribution|density|pmf|pdf)"
    SIGMOID = r"sigmoid|logistic function"
    CONSTANT = r"\bconstant|terms? (?:that|which|not|free|indep)|not depend|independent of|free of|contains neither"
    ARBITRARY = r"\b(?:any|arbitrary|every|all|general|for (?:positive|real)|free entries|not necessarily)\b"
    POSITIVE = r"\bpositive(?: real)?(?: numbers?)?\s*$"
    NEGATIVE = r"(?<!non-)\bnegative(?: real)?(?: numbers?)?\s*$"
    SIGNED = r"\bpositive|negative"
    COUNTING = r"\bpositive integers?\s*$"
    KNOWN = r"\b(?:known|fix(?:ed|ing)?|h[eo]ld(?:ing)?)\b"
    DIGAMMA = r"\bdigamma\b"
    COVARIANCE = r"positive[ -](?:semi-?)?definite|symmetric|covariance|precision matrix"
    RANDOM_VECTORS = r"\brandom vectors\b"
    MATRIX = r"\bmatri(?:x|ces)\b"
    A_LOGARITHM = r"\blog[ -](?:posterior|prior|density|joint)(?: density)? is\W*$"
    COUNTED = r"\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|hundred|(?<= )\d+) [a-z]+s\b"
    SIMPLEX = r"probability vectors?|\bsimplex"
    ONE_HOT = r"one[ -]hot|1-of-|one-of-"
    BINARY = r"\bbinary\b"
    NORMAL_DENSITY = r"(?:normal|gaussian) (?:density|pdf)"
    DERIVED = (
        r"\b(?:normali[sz]ed|inverse of|root|solution|largest|smallest|m(?:ax|in)imum of|median|order statistic"
        r"|truncated|censored|uniform distribution|(?:sum|total|product|ratio|square) of|even|odd|unit|factor of"
        r"|ones)\b|\b(?:maximum|minimum|range)\s*$"
    )
    REAL = r"\b(?:for|all|any|every) real(?: numbers?)?\s*$"
    VARIANCE = r"\bvariance\b"
    HIDDEN = r"\b(?:latent|hidden|unobserved)\b"
    # Titles
    PROBLEM = (
        r"^\W*(?:problem|question|exercise|exercice|aufgabe|ejercicio|task|q)\W*\d|^\W*(?:problem|question) [a-z]\b"
    )
    PART = (
        r"^\W*(?:\(?(?:[a-z]|[ivx]{2,3})[).]|\(\d\)|part\b|solution|answer|proof|statement|step|[em]\W?step|[a-z]\W*$)"
    )

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self.value, text, re.IGNORECASE)


ROLES = (
    *(Cue.DISTRIBUTION, Cue.SIGMOID, Cue.CONSTANT, Cue.ARBITRARY, Cue.POSITIVE, Cue.KNOWN, Cue.DIGAMMA),
    *(Cue.COVARIANCE, Cue.MATRIX, Cue.SIMPLEX, Cue.ONE_HOT, Cue.BINARY, Cue.HIDDEN),
    *(Cue.NORMAL_DENSITY, Cue.DERIVED, Cue.REAL, Cue.NEGATIVE, Cue.COUNTING, Cue.VARIANCE),
)
CONJUNCTION = r"\b(?:and|or|with) "
FORMULA = r"\$([^$]+)\$"
# A name that words give to a formula, with the name first.
NAMING = rf"\b(?:write|use) {FORMULA} for {FORMULA}|\b(?:let|where|with) {FORMULA} (?:is|be|denotes?) {FORMULA}"
SOUGHT = rf"(?i)\bm(?:ax|in)imi[sz]\w+(?: of)? {FORMULA}"
WITH_DENSITY = rf"\b(?:with|ha(?:s|ve)|from)(?: the| a| common)* (?:density|pdf|pmf|mass function) {FORMULA}"
# All that may stand between a variable and its law. "The sum of $n$ Poisson draws" is not Poisson.
LINKING = (
    "an?|the|be|is|are|was|has|have|follow(?:s|ing)?|comes?|to|as|by|and|with|of|from|according|each|that|i|d|iid"
    "|independent(?:ly)?|identically|distribut(?:ed|ion)|draw[sn]?|sample[sd]?|generated|given|assumed|size|random"
    "|variables?|vectors?|observ(?:ed|ations?)|data|points|values|which|where|denotes?|standard|(?:uni|multi)variate"
    "|dimensional|prior|on|two|ordinary|plain"
)
# Words that set a scene which we know. "On the decision boundary" or "for a fair coin" may change what is claimed.
SCENE = r"(?i)\W*(?:at|on|for|with|after|in|under|near|along)\b([^,:]*?)(?=[,:]|$| (?:we|it|this|one has)\b)"
FAMILIAR = (
    rf"{LINKING}|any|all|every|some|this|these|its|their|at|for|or|in|one|two|three|same|general|arbitrary|particular"
    "|positive|nonnegative|non|zero|nonzero|negative|real|whole|numbers?|integers?|scalars?|constants?|fixed|known|counts?"
    "|matri(?:x|ces)|square|symmetric|semi|(?:semi)?definite|invertible|full|rank|column|rows|inputs|functions?|logistic"
    "|probabilit(?:y|ies)|densit(?:y|ies)|parameters?|mean|variance|covariance|rate|shape|scale|model|family|entries"
    "|mles?|ml|maxim(?:um|iser|izer)|optimum|likelihood|log|estimat(?:e|es|or)|stationary|point|least|squares|solution"
    "|gamma|beta|normal|gaussian|dirichlet|poisson|inverse|average|ones|mass|minimum|regression|probit|linear|mixture"
    "|convergence|em|[em]|step|other|words|terms|matrix|form|summary|total|gradient|hessian|score|information|fisher"
    "|discrete|continuous|differentiable|smooth|sum|chain|product|rule|sample|usual|case|class(?:es)?|labels?|weights?"
)
# Words that tell one convention for a law from another.
CONVENTIONS = {"rate": r"\brates?\b", "scale": r"\bscales?\b|\bby its mean\b"}
COUNTING_FROM_1, COUNTING_FROM_0 = r"\btrials\b|\$\{?\(?1,2,", r"\bfailures\b|\$\{?\(?0,1,"
# "Poisson with mean $μ$", or "a Gamma prior with shape $a$ and rate $b$".
KEYWORDS = "mean|variance|deviation|rate|shape|scale|precision|covariance|probability|parameters?"
ARGUMENT = rf"\b({KEYWORDS})(?: matrix)?\W+{FORMULA}"


def roles_in(prose: str) -> Iterator[tuple[str, Cue | None]]:
    """Each inline formula with what the words beside it call it. None is a description that we cannot follow."""
    for found in re.finditer(r"\$[^$]*\$", prose):
        before = re.split(r"[.;] ", prose[max(0, found.start() - 60) : found.start()])[-1]
        after = re.split(r"[.;] |, (?!not nec)|\band \$", prose[found.end() : found.end() + 80])[0]
        noun = re.search(r"((?:[\w-]+\s){0,4})(?:\$[^$]*\$(?:,| and) ){0,3}$", before)
        verbs = (
            r"(?:is|be|are|an?|the|denot\w+|for|stands?|collect\w*|absorb\w*|gather\w*|contains"
            r"|symmetric|positive|known|fixed|held|as (?:known|fixed|(?:a )?constant)|with free|free of)"
        )
        said = re.match(rf"(?: and \$[^$]*\$)?\s({verbs}\b(?:[^$]|\$\w\$-|\$\w\*\w\$)*)", after)
        about = f"{re.split(CONJUNCTION, noun[1])[-1] if noun else ''} {said[1] if said else ''}"
        roles: list[Cue | None] = [role for role in ROLES if role.search(about)]
        roles = [role for role in roles if role != Cue.COVARIANCE or "not necessarily" not in about]
        is_described = said or re.search(r"\b(the|call|denote|by) [\w -]*$", before)
        yield from ((found[0].strip("$"), role) for role in roles or [None] * bool(is_described))


def arguments_in(words: str) -> list[tuple[str, str]]:
    """The arguments that words give a law, each with its keyword: "with $m$ trials and probability $p$"."""
    found = [(x.start(), x[1], x[2]) for x in re.finditer(ARGUMENT, words)]
    found += [(x.start(), "", x[1]) for x in re.finditer(rf"{FORMULA} (?:trials|degrees of freedom)", words)]
    found += [(x.end(), "", x[2]) for x in re.finditer(rf"\bparameters {FORMULA},? and {FORMULA}", words)]
    return [("" if word.startswith("param") else word, formula) for _, word, formula in sorted(found)]


def unfamiliar_scene(sentence: str) -> str:
    """The words that open the sentence, if they set a scene that we do not know."""
    is_explained = re.match(r"[^,]*\$[^$]*=|In terms of the \w+ function|At the (?:MLE|optimum|maximum)", sentence)
    found = None if is_explained else re.match(SCENE, re.sub(FORMULA, "", sentence))
    words = re.findall("[a-z]+", found[1].lower()) if found else []
    return " ".join(found[0].split()) if found and not all(re.fullmatch(FAMILIAR, x) for x in words) else ""


def varying_in(sentence: str) -> list[str]:
    """The symbols that a constant is said to be free of, or that a formula is said to be a function of."""
    parts = (part for found in re.finditer(Cue.VARYING.value, sentence) for part in found[1].split("$")[1::2])
    return [name for part in parts for name in part.split(",")]
