"""The English in which claims are made. A true claim that is caught here costs a review, and never a mark."""

import re


def any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})(?:\b|(?<=\$))")


# Wherever they stand, these say more than the steps show.
PROPERTIES = any_of(
    r"""convex\w* concav\w+ (?:un)?biased (?:no|zero|without).bias efficient independent\w* uncorrelated
    (?:kl|divergence).is.symmetric metric (?:in|de)creas\w+ grows? shrinks? exceeds?
    (?:larger|smaller|greater|bigger|less|more).than(?!.(?:\d|zero|one)) median skew\w*
    equality.(?:holds|when|if|iff|only) tight normaliser.is.(?:linear|affine|bounded) automatically whatsoever
    always"""
)
UNIVERSAL = any_of(r"every any all always never must distance")  # With these, a reason is a claim of its own.
SUPPOSED = any_of(r"independent\w* uncorrelated exceeds?")  # In a definition, these claim nothing.
# After the result, any word but these and the goal's own topics says something more.
PLAIN = any_of(
    r"""i.e e.g logarithms.are.natural in.other.words a an the this that these those it its we i us our one is are was
    were be been being has have had do does did can of to in on at for from by with as and or so hence thus therefore
    then which what where when if since because all both each there here now again just simply exactly precisely indeed
    namely finally together say says words th let call\w* define\w* denot\w+ know consider compar\w+ comput\w+
    appl(?:y|ies) expand\w* cancel\w* invert\w* transform\w* equating differentiating integrating normalising work\w*
    whence their them they itself such way directly earlier before after above(?=\W*$) start line steps? lemma theorem
    fact notation bracket fraction factors? componentwise entrywise coordinatewise original well may will would come
    comes goes reads tells wish\w* sought correct familiar standard(?!.(?:dev|err)) once two variables? fitted known
    name intuitive\w* difference ones particular note notice observe see seen recogni[sz]\w+ recall check\w* sanity
    should must make\w*.sense show\w* prov\w+ proof deriv(?:ed|ation) obtain\w* get gets got giv\w+ yield\w* find found
    follows? conclud\w+ holds? establish\w* confirm\w* verif\w+ agree\w* match\w* complet\w+ finish\w* done qed q.e.d
    end ends requir\w+ desir\w+ claim\w* want\w* need\w* ask\w* stat(?:ed|ement) expected(?!.value) promised target
    question results? answer goal formula expression identity equation inequality form definition solution left right
    hand sides? set setting solv\w+ rearrang\w+ substitut\w+ replac\w+ simplif\w+ tak\w+ put\w* plug\w* back stack\w*
    collect\w* combin\w+ divid\w+ multipl\w+ subtract\w* add\w* exponentiat\w+ writ\w+ read off us(?:e|ing) logs?
    logarithms? over into out integrals? sums? series maps? entry entries elements? components? coordinates? vector
    matrix arbitrary cases? terms? respect under nats function model distribution density law data value why corollary
    consequently special usual applied summing same.(?:answer|result)(?=\W*$) exponential.family base.measure bayes
    jensen gibbs s rule lecture notes class twice top.and.bottom numerator denominator"""
)
EQUATING = any_of(r"(?:mean|expectation|expected.value|variance|equals?)(?=.(?:is.|to.)?\$\d+\$(?!§))")
# Uses of those words that are true wherever they are said, and are a part of the usual arguments.
TRUISMS = any_of(
    r"""(?:[a-z]{3,}s(?=.are)|observations|data|samples?|draws|points|trials|terms|factors).(?:are.)?(?:\w+ly.)?independent(?!.of)
    (?:\$\d+\$|units).are.(?:conditionally.)?independent(?!.of) conditionally.independent independently
    independent.(?:identically|pairs|examples|observations|data|samples?|draws|trials|given|cop(?:y|ies)|(?:random.)?variables)
    independent.(?:standard.|\$\d+\$|(?:bernoulli|exponential|normal|gaussian|poisson|gamma|geometric)s?\b)\w*
    (?:terms?|constant|factors?|parts?).(?:\w+.){0,2}independent.of
    (?:equality|tight).{0,30}(?:is|equals|at).the.(?:true.|exact.)?posterior
    equality.{0,30}(?:distributions|densities|they|two).(?:are.(?:equal|the.same|identical)|agree|coincide)
    also(?=.\$\d+\$§) (?:the.)?(?:last.|remaining.)?(?:expectation|term|sum|integral).has.no.(?:simple.)?closed.form
    (?:log\w*|exponential).is.(?:an?.)?(?:\w+.)?increasing (?:covariance|variance)\b.{0,30}positive.semi.?definite
    (?:up.to.an?|normali\w+|additive).constant (?:kl|divergence).is.(?:always.)?(?:never.|non.?)negative nothing.but
    (?:derivative|hessian)\b.{0,16}is.always.negative (?:of|for).independent.(?:terms|parts|summands)
    (?:it|density).(?:integrates|sums).to.one
    score.always.has (?:is|are).always.(?:\d|zero) none.other same.as.the.(?:claim|result|goal|right)"""
)
A_FALLING_SLOPE = any_of(r"(?:this|it|which).(?:is.(?:\w+.)?decreasing|decreases).{0,16}so.(?:its|the).(?:zero|root)")
# A sentence with one of these explains a step, even if it comes afterwards.
EXPLAINING = any_of(
    r"""(?:first|second|third|last|final|middle|boundary|cross).(?:line|step|equality|inequality|sum|integral|term)s?
    terms?.cancel
    (?:we|i).(?:\w+.)?used same.argument.works in.place.of.(?:the.)?sums replace.the.sums? dominated.convergence
    interior (?:(?:inter|ex)chang|swap)\w*.{0,40}(?:derivative|gradient|differentiation|sum|integral)s?"""
)
# And it may use these too.
WORKING = any_of(
    r"""first second third last final middle boundary cross lines? steps? used uses (?:inter|ex)chang\w+ swap\w* order
    derivatives? gradients? differentiat\w+ integrat\w+ sums?ming vanish\w* cancel\w* drops? zero total probabilit\w+
    mass means? expectations? variance moments? property normali[sz]\w+ partition linearity chain product quotient parts
    trick valid justified allowed fine legitimate permitted possible finite dominated convergence interior space natural
    parameters? regularity conditions? smooth leibniz same argument works continuous discrete place replace only fact
    geometric exponential gamma beta gaussian pmf pdf up constants? distributions densities top bottom free posterior
    joint marginal score statistics? shape rate scale linear affine not.random
    shifted normal kernel"""
)
TURNED_OVER = any_of(
    r"negative.(?:\w+.)?(?:log|likelihood) minus loss errors? sum.of cost nll squares distance divergence deviance"
    r" free.energy"
)
