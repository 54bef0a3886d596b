//! `tree`: the variable-length Markov chain that describes the data best.

mod outline;
mod plot;
mod text;

use lagscan_kernels::Sequence;
use lagscan_scoring::chain::{Chain, Context};
use lagscan_scoring::fit::{Beginnings, Intervals, shares};
use lagscan_scoring::order::{KT_MARGIN, pilot};
use lagscan_scoring::strata::Pooled;
pub use lagscan_scoring::tree::Criterion;
use lagscan_scoring::tree::{BestTree, Node, best_tree};

use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job, Output};
use crate::surveyed::{Brief, Surveyed};
use crate::text::{names, word};
use crate::{
    Basis, Condition, Conditions, Engine, Finding, Model, Order, OrderOptions, Report, Result,
    Sample,
};

/// The default depth for up to [`DEEP_SYMBOLS`] symbols.
const DEEP: usize = 100;
const DEEP_SYMBOLS: u64 = 10_000_000;
/// The level of the intervals of its strata.
const CONFIDENCE: f64 = 0.95;

/// How to search for a tree.
#[derive(Clone, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct TreeOptions {
    /// The longest context [default: 100 for up to 10^7 symbols; for more, as deep as order looks]
    #[arg(long, value_name = "D")]
    pub max_depth: Option<usize>,
    /// What the tree minimises: bic, kt, or auto, which is bic unless KT overrules it as in order
    #[arg(long, default_value = "auto", value_parser = word::<Criterion>)]
    pub criterion: Criterion,
    /// What else each position is judged given: auto, none, cycle:P, segment, record, position or
    /// column:NAME
    #[arg(long, value_name = "STRATA", default_value = "auto")]
    pub given: Condition,
}

impl Command for TreeOptions {
    type Report = Report<Tree>;

    const HELP: Help = Help {
        name: "tree",
        about: "Find the context tree (variable-length Markov chain) that describes the data best",
        examples: "Examples:
  lagscan tree spikes.txt --plot tree.svg
  lagscan tree genome.fa --max-depth 12 --criterion kt -o model.json",
    };
    const FILES: Files<Self::Report> = Files {
        output: Output::Model(Self::Report::to_model),
        plot: Some(Plot::svg),
        table: Some(Self::Report::table),
        ..Files::SAMPLE
    };

    fn column(&self) -> Option<&str> {
        self.given.column()
    }

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        tree(job.sample()?, self, job.engine)
    }
}

/// The best context tree.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Tree {
    /// The length of its longest context.
    pub depth: usize,
    /// The longest that was allowed.
    pub max_depth: usize,
    /// Whether no deeper tree could win.
    pub exhaustive: bool,
    /// What it minimises.
    pub criterion: Criterion,
    /// That minimum, in nats.
    pub score: f64,
    /// The code length of the data by context-tree weighting up to `max_depth`, in nats.
    pub ctw_code_length: f64,
    /// Its leaves.
    pub contexts: Leaves,
    /// The strata that it was fitted given.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// What breaks the assumptions of one stationary chain.
    pub findings: Vec<Finding>,
    /// Whether the strata explain what a deeper tree would.
    #[serde(skip)]
    is_cut_back: bool,
    #[serde(skip)]
    beginnings: Beginnings,
}

/// The contexts of a tree. They are spelled as they are read, since there may be millions.
#[derive(Clone, Debug)]
pub struct Leaves {
    /// The tree itself.
    pub root: Node,
    alphabet: Vec<String>,
}

impl Leaves {
    /// The contexts, sorted by their newest symbol, then the one before it, and so on.
    pub fn iter(&self) -> impl Iterator<Item = Leaf<'_>> {
        self.root.leaves().map(|(symbols, counts)| Leaf {
            context: names(&self.alphabet, &symbols),
            count: counts.iter().sum(),
            p: shares(counts),
        })
    }
}

impl serde::Serialize for Leaves {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// A context of a tree.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Leaf<'a> {
    /// Its symbols, oldest first.
    pub context: Vec<&'a str>,
    /// How often a symbol follows it.
    pub count: u64,
    /// The probability of each symbol.
    pub p: Vec<f64>,
}

/// Finds the context tree that minimises BIC or the KT code length.
pub fn tree(sample: &Sample, options: &TreeOptions, engine: &Engine) -> Result<Report<Tree>> {
    let engine = &engine.for_call();
    let brief = Brief { given: &options.given, level: None, max_lag: None, takes_bytes: false };
    let surveyed = Surveyed::new(sample, brief, engine)?;
    let (sequence, alphabet) = (surveyed.judged(), sample.summary().alphabet.clone());
    let symbols = sequence.symbols();
    let mut max_depth = match options.max_depth {
        Some(depth) => depth,
        None if symbols <= DEEP_SYMBOLS => DEEP,
        None => pilot(sequence.into(), |order| Ok(engine.count_orders(sequence, order)?))?.1,
    };
    let mut criterion =
        if options.criterion == Criterion::Kt { Criterion::Kt } else { Criterion::Bic };
    let mut best = best_tree(sequence, max_depth, criterion, engine)?;
    if options.criterion == Criterion::Auto
        && let Some(depth) = depth_for_kt(sequence, &best, engine)?
    {
        (criterion, max_depth) =
            (Criterion::Kt, options.max_depth.map_or(depth, |most| most.min(depth)));
        best = best_tree(sequence, max_depth, criterion, engine)?;
    }
    let pooled = Pooled { order: best.root.height(), cost: best.score / symbols as f64 };
    let within = surveyed
        .verdict(pooled, Some(pooled.order), engine)?
        .filter(|own| own.given.is_some() && own.order < pooled.order);
    if let Some(within) = &within {
        (max_depth, best) = (within.order, best_tree(sequence, within.order, criterion, engine)?);
    }
    let beginnings = Beginnings::count(sequence, best.root.height() as u64, engine)?;
    let chain = || Ok(beginnings.start(chain(&best.root, alphabet.len())?)?);
    let (conditions, _) =
        Conditions::new(&surveyed, chain, (&[], None), Intervals::new(CONFIDENCE)?, engine)?;
    let tree = Tree {
        conditions,
        findings: surveyed.seen.findings,
        is_cut_back: within.is_some(),
        beginnings,
        depth: best.root.height(),
        max_depth,
        exhaustive: best.exhaustive,
        criterion,
        score: best.score,
        ctw_code_length: best.ctw_code_length,
        contexts: Leaves { root: best.root, alphabet },
    };
    Report::new(sample, engine, tree)
}

/// How deep KT is to search, if it overrules BIC's `tree`. BIC charges a leaf for every symbol, also
/// for those that never follow it, so of two symbols it misses little.
fn depth_for_kt(sequence: Sequence, tree: &BestTree, engine: &Engine) -> Result<Option<usize>> {
    // No tree has a shorter KT code than the mixture of all.
    if sequence.alphabet() <= 2 || tree.root.kt_code_length() < tree.ctw_code_length + KT_MARGIN {
        return Ok(None);
    }
    let order = Order::of_blocks(sequence, &OrderOptions::default(), engine)?;
    Ok((order.verdict.by == Basis::Kt).then(|| order.deepest_well_visited()))
}

impl Report<Tree> {
    /// The model, to save, simulate, check or predict with.
    pub fn to_model(&self) -> Result<Model> {
        let Leaves { root, alphabet } = &self.contexts;
        let model =
            Model::new(alphabet.clone(), self.beginnings.start(chain(root, alphabet.len())?)?)?;
        self.conditions.added_to(model.cut_at(&self.input.breaks))
    }
}

fn chain(root: &Node, alphabet: usize) -> Result<Chain> {
    let lags: Vec<u64> = (1..=root.height() as u64).collect();
    let context = |(symbols, counts)| Ok(Context::estimated(symbols, counts));
    Ok(Chain::contexts(alphabet, &lags, root.leaves().map(context))?)
}
