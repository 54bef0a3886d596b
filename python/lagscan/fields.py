"""The fields of results, at every depth, for type checkers and for annotations.

These classes only describe. Each object inside a result is a `Fields`.
"""

from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeAlias, TypeVar

T = TypeVar("T")

#: A field that is there only where it applies. Elsewhere it raises `AttributeError`.
Sometimes: TypeAlias = Annotated[T, "sometimes"]

Unit: TypeAlias = Literal["symbol", "byte"]


class Fields(dict[str, Any]):
    """A JSON object, whose fields are both items and attributes. `from` and `and` end in `_`."""

    # A type checker that saw this would accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name.removesuffix("_")]
            except KeyError:
                known = ", ".join(self)
                raise AttributeError(f"there is no field {name!r} among {known}") from None


class Timing(Fields):
    column: str
    rows: Literal["kept", "reversed", "sorted"]
    start: str | None
    step: float | None
    absent: int
    calendar: bool


class Input(Fields):
    format: str
    symbols: int
    records: int
    missing: int
    alphabet: list[str]
    breaks: Sometimes[list[float]]
    sentinels: Sometimes[list[float]]
    bits: Sometimes[str]
    events: Sometimes[float]
    from_: Sometimes[int]
    every: Sometimes[int]
    time: Sometimes[Timing]


class AnalysisFields:
    input: Input
    backend: Literal["scalar", "simd", "gpu"]


class Bare(Fields):
    kind: Literal["constant", "records", "position"]


class Recurrence(Fields):
    kind: Literal["recurrence"]
    order: int


class Repeats(Fields):
    kind: Literal["repeats"]
    distance: int
    length: int


class Copies(Fields):
    kind: Literal["copies"]
    records: int


class Drift(Fields):
    kind: Literal["drift"]
    symbol: str
    least: float
    most: float


class Change(Fields):
    kind: Literal["change"]
    from_: int
    to: int
    symbol: str | None
    share: float
    usual: float


class Phase(Fields):
    phase: int
    shares: list[float]


class Period(Fields):
    kind: Literal["period"]
    period: float
    phases: list[Phase]


#: Its `kind` tells which.
Finding: TypeAlias = Bare | Recurrence | Repeats | Copies | Drift | Change | Period


class Stratum(Fields):
    kind: Literal["cycle", "segment", "record", "position", "column"]
    period: Sometimes[float]
    name: Sometimes[str]


class Given(Stratum):
    and_: "Sometimes[Given]"


class Tested(Fields):
    p_value: float
    log10_p: float


class Relation(Tested):
    lags: list[int]
    cycle: int | None
    phase: int | None
    phases: Sometimes[list[int]]
    degree: Sometimes[int]
    xor: int
    effect: float
    error_rate: Sometimes[float]


class Verdict(Fields):
    order: int
    by: Literal["bic", "kt", "recurrence", "test"]
    unit: Unit
    given: Given | None
    entropy: float


class Criteria(Fields, Generic[T]):
    bic: T
    kt: T
    nml: T


class Score(Fields):
    k: int
    neg_log_likelihood: float
    bic: float
    kt: float
    nml: float
    nml_error: float
    entropy_rate: float
    gain: float
    posterior: float
    p_value: float | None


class OrderFields(AnalysisFields):
    verdict: Verdict
    order: Criteria[int]
    exhaustive: Criteria[bool]
    deepest_detectable: int
    scores: list[Score]
    recurrence: Sometimes[Relation]
    findings: list[Finding]


class Lag(Fields):
    lag: int
    source: Sometimes[str]


class Step(Lag, Tested):
    nu: float


class Effect(Lag, Tested):
    kept: bool
    effect: float
    sign: Sometimes[int]
    alone: float
    margin: Sometimes[float | None]


class RunnerUp(Lag):
    level: float


class SourceLags(Fields):
    name: str
    lags: list[int]


class Sensitivity(Fields):
    search: Literal["lag", "recurrence", "pair", "recent", "lane", "power"]
    max_lag: int
    effect: float | None


class LagsFields(AnalysisFields):
    method: Literal["test", "fsc", "fs", "cut", "pcp", "bic"]
    max_lag: int
    lags: list[int]
    relations: list[Relation]
    sources: Sometimes[list[SourceLags]]
    steps: list[Step]
    effects: list[Effect]
    stop: Sometimes[Literal["evidence", "steps", "max_lag", "sample", "table"]]
    level: Sometimes[float]
    judged: Sometimes[int]
    runner_up: Sometimes[RunnerUp]
    sensitivity: Sometimes[list[Sensitivity]]
    threshold: Sometimes[Literal["symmetric", "binary"]]
    alpha: Sometimes[float]
    mu: Sometimes[float]
    epsilon: Sometimes[float]
    bic: Sometimes[float]
    given: Given | None
    between: Unit
    findings: list[Finding]


class Stretch(Fields):
    from_: int
    to: int
    shares: list[float]
    entropy: float


class Segment(Stretch):
    bytes: Sometimes[list[int]]
    order: int


class Window(Stretch):
    repeats: float


class LongestRun(Fields):
    symbol: str
    from_: int
    length: int


class ScanFields(AnalysisFields):
    segments: list[Segment]
    findings: list[Finding]
    longest_run: LongestRun
    windows: list[Window]


class CountsFields(AnalysisFields):
    k: int
    total: int
    distinct: int


class Leaf(Fields):
    context: list[str]
    count: int
    p: list[float]


class Transition(Leaf):
    seen: bool
    low: list[float]
    high: list[float]


class FittedStratum(Fields):
    at: list[list[int | None]]
    transitions: list[Transition]


class EstimateFields(AnalysisFields):
    given: Given | None
    pooled: bool
    strata: Sometimes[list[FittedStratum]]
    findings: list[Finding]


class FittedSource(SourceLags):
    alphabet: list[str]


class Holdout(Fields):
    from_: int
    symbols: int
    bits_per_symbol: float | None
    accuracy: float


class ContextClass(Fields):
    contexts: list[list[str]]
    count: int
    p: list[float]


class Candidate(Fields):
    from_: str
    lags: list[int]
    positions: int
    bic: float
    kt: float


class FitFields(EstimateFields):
    model: Literal["full", "mtd", "minimal", "ctw"]
    lags: list[int]
    sources: Sometimes[list[FittedSource]]
    positions: int
    parameters: int
    log_likelihood: float
    bic: float
    oscillations: list[float]
    confidence: float
    unseen: int
    stationary: list[float]
    entropy_rate: float
    entropy_rate_interval: list[float]
    min_entropy: float
    most_predictable: list[str]
    start: Sometimes[list[float]]
    holdout: Sometimes[Holdout]
    transitions: list[Transition]
    compared: Sometimes[list[Candidate]]
    # Of a mixture.
    max_depth: Sometimes[int]
    branching: Sometimes[float]
    dirichlet: Sometimes[float]
    code_length: Sometimes[float]
    # Of an MTD.
    weights: Sometimes[list[float]]
    base: Sometimes[list[float]]
    matrices: Sometimes[list[list[list[float]]]]
    iterations: Sometimes[int]
    converged: Sometimes[bool]
    # Of a minimal model.
    classes: Sometimes[list[ContextClass]]


class TreeFields(EstimateFields):
    depth: int
    max_depth: int
    exhaustive: bool
    criterion: Literal["bic", "kt"]
    score: float
    ctw_code_length: float
    contexts: list[Leaf]


class Alignment(Fields):
    start: float
    by: Literal["dates", "estimate"]


class BlockCheck(Fields):
    k: int
    max_ratio_error: float | None
    block: list[str]
    impossible: int
    p_value: float
    typical: bool


class ContextCheck(Fields):
    seen: int
    impossible: int
    p_value: float


class CheckFields(AnalysisFields):
    typical: bool
    p_value: float
    level: float
    simulated: bool
    fitted: bool
    phase: Sometimes[Alignment]
    blocks: list[BlockCheck]
    contexts: ContextCheck


class PredictionFields(AnalysisFields):
    alphabet: list[str]
    next: list[float]
    bits_per_symbol: float | None
    accuracy: float
    impossible: int
    phase: Sometimes[Alignment]


class SimulationFields:
    symbols: int
    records: int
    seed: int
    format: str


class Named(Fields):
    """The result for one file or record. With an `error`, it has only its name."""

    name: str
    error: Sometimes[str]


class NamedOrder(Named, OrderFields): ...


class NamedLags(Named, LagsFields): ...


class NamedFit(Named, FitFields): ...


class NamedCheck(Named, CheckFields): ...


class EachFields(Generic[T]):
    each: list[T]
    columns: list[str]
    rows: list[list[Any]]
