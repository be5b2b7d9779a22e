//! Turns a program's graph into a tape, for the columns that are constant in one store.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};

use super::{
    builder::{Builder, Condition},
    exact::Number,
    instruction::{Mask, Op, Question, Tape},
    lowering::{Lowering, share_a_row},
    needs::ALWAYS,
    plan::Plan,
    prune::WORTH_SKIPPING,
    vector::Vector,
};
use crate::{
    ir::{Column, Id, Node, Query, Scope},
    store::Columns,
};

/// The tape; or else the constant columns that the program would change, which must first be stored.
pub fn lower(plan: &Plan, layout: &Columns) -> Result<Tape, Vec<Column>> {
    let graph = &plan.program.graph;
    let builder = RefCell::new(Builder::with_capacity(graph.size() + graph.cost() / 2));
    let shared = plan.shared_values(share_a_row(plan, layout));
    let mut walk = Walk::new(Lowering {
        plan,
        graph,
        layout,
        builder: &builder,
        values: HashMap::with_capacity(graph.size()),
        shared,
        columns: Vec::new(),
    });
    walk.scope(None, None);
    walk.outputs();
    if !walk.changed.is_empty() {
        return Err(walk.changed);
    }
    let Walk { lowering: Lowering { columns, .. }, questions, .. } = walk;
    let (instructions, constants) = builder.into_inner().finish();
    Ok(Tape { mode: plan.mode, instructions, constants, columns, exports: plan.exports.len(), questions })
}

/// Goes through a graph in the order that it runs.
struct Walk<'a> {
    lowering: Lowering<'a>,
    /// The operations and loops that are directly within each scope, in order.
    nodes: HashMap<Scope, Vec<Id>>,
    /// By loop or query.
    results: HashMap<Id, Vec<Id>>,
    questions: Vec<Question>,
    /// Those still to be made, the next last.
    stores: Vec<(Column, Id)>,
    changed: Vec<Column>,
}

impl<'a> Walk<'a> {
    fn new(lowering: Lowering<'a>) -> Self {
        let Lowering { plan, graph, .. } = lowering;
        let is_computed = |&id: &Id| plan.needs(id) && !graph.is_uniform(id) && !graph.node(id).operands().is_empty();
        let computed: Vec<Id> = graph.ids().filter(is_computed).collect();
        let mut is_fused = vec![false; graph.size()];
        computed.iter().filter_map(|&id| lowering.fused(id)).for_each(|fused| is_fused[fused.product.index()] = true);

        let mut stores = plan.program.stores.clone();
        stores.sort_by_key(|store| std::cmp::Reverse(store.1));
        let mut walk = Self {
            lowering,
            nodes: HashMap::default(),
            results: HashMap::default(),
            questions: Vec::new(),
            stores,
            changed: Vec::new(),
        };
        for id in computed.into_iter().filter(|id| !is_fused[id.index()]) {
            match *graph.node(id) {
                Node::After([of, _]) | Node::Answer([of], _) => walk.results.entry(of).or_default().push(id),
                _ => walk.nodes.entry(graph.scope(id)).or_default().push(id),
            }
        }
        walk
    }

    /// Lowers what is within a scope. `active` says which particles are making a pass of it, if it is a loop.
    fn scope(&mut self, scope: Scope, active: Option<Vector<'a>>) {
        let Lowering { plan, graph, .. } = self.lowering;
        let mut actions = plan.program.actions.iter().enumerate().filter(|each| each.1.scope == scope).peekable();
        let mut report_until = |lowering: &mut Lowering<'a>, position: usize| {
            while let Some(((action, _), active)) = actions.next_if(|each| each.1.position <= position).zip(active) {
                lowering.report(action, active);
            }
        };
        let is_loop = |id: &Id| graph.node(*id).as_loop().is_some();
        let arm = |id: &Id| plan.needs.arm[id.index()];
        let nodes = self.nodes.remove(&scope).unwrap_or_default();
        for run in nodes.chunk_by(|a, b| arm(a) == arm(b) && !is_loop(a) && !is_loop(b)) {
            let Some(inner) = graph.node(run[0]).as_loop() else {
                self.run(run, scope, active);
                continue;
            };
            report_until(&mut self.lowering, run[0].index());
            self.read_ahead(Some(inner.id));
            let open = self.lowering.enter_loop(run[0], &self.results.remove(&run[0]).unwrap_or_default(), active);
            crate::call_stack::with_room(64 << 10, || self.scope(Some(inner.id), Some(open.active)));
            self.lowering.end_loop(open);
        }
        report_until(&mut self.lowering, usize::MAX);
    }

    /// Reads the columns and uniform values that a loop uses, so that it needn't in each pass.
    fn read_ahead(&mut self, scope: Scope) {
        let graph = self.lowering.graph;
        let operands = self.nodes.get(&scope).into_iter().flatten().flat_map(|&id| graph.node(id).operands());
        for &id in operands.filter(|&&id| self.lowering.plan.needs(id)) {
            if graph.is_uniform(id) || matches!(graph.node(id), Node::Column(_) | Node::Given(..)) {
                self.lowering.operand(id);
            }
        }
    }

    /// Lowers operations that one arm of a select needs, with a skip round them if that is worth it.
    fn run(&mut self, run: &[Id], scope: Scope, active: Option<Vector<'a>>) {
        let Lowering { plan, graph, builder, .. } = self.lowering;
        let arm = plan.needs.arm[run[0].index()];
        let when = plan.needs.arms[arm].when;
        let work: usize = run.iter().map(|&id| graph.node(id).cost()).sum();
        if arm != ALWAYS && work >= WORTH_SKIPPING && when < run[0] && graph.scope(when) <= scope {
            let condition = self.lowering.condition(when);
            let wanted = condition.wanted == plan.needs.arms[arm].wanted;
            builder.borrow_mut().begin_skip(Condition { wanted, ..condition });
        }
        for &id in run {
            if let Node::Query(query, operands) = graph.node(id) {
                let answers = self.results.remove(&id).unwrap_or_default();
                self.ask(query, operands, &answers, active);
                continue;
            }
            let value = self.lowering.operation(id);
            self.lowering.values.insert(id, value);
            // Storing a value as soon as it is known frees its register.
            while let Some(store) = self.stores.pop_if(|store| scope.is_none() && arm == ALWAYS && store.1 <= id) {
                self.store(store.0, store.1);
            }
        }
        builder.borrow_mut().end_skip();
    }

    fn ask(&mut self, query: &Query, operands: &[Id], answers: &[Id], active: Option<Vector<'a>>) {
        let lowering = &mut self.lowering;
        let mut given: Vec<_> = operands.iter().map(|&id| lowering.operand(id)).collect();
        given[0] = active.map_or(given[0], |active| active.select(given[0], 0f32));
        (0..).zip(given).for_each(|(number, word)| _ = lowering.add(Op::Operand(number), &[word.value]));
        lowering.add(Op::Ask(self.questions.len() as u32), &[]);
        let mut wanted = Vec::new();
        for (place, &id) in (0..).zip(answers) {
            let Node::Answer(_, number) = *lowering.graph.node(id) else { unreachable!("it is a query's result") };
            wanted.push(number);
            lowering.values.insert(id, Number::Float(lowering.add(Op::Answer(place), &[])));
        }
        self.questions.push(Question { query: query.clone(), wanted });
    }

    fn store(&mut self, column: Column, id: Id) {
        // The old value is read first, in case something later needs it.
        let old = self.lowering.load(column);
        let new = self.lowering.operand(id);
        match self.lowering.layout.constant(column) {
            _ if new.value == old.value => {}
            Some(_) => self.changed.push(column),
            None => {
                let slot = self.lowering.slot(column);
                self.lowering.add(Op::Store(slot), &[new.value]);
            }
        }
    }

    fn outputs(&mut self) {
        std::mem::take(&mut self.stores).into_iter().for_each(|(column, value)| self.store(column, value));
        let lowering = &mut self.lowering;
        let plan = lowering.plan;
        for (number, &id) in (0..).zip(&plan.exports) {
            let value = lowering.operand(id).value;
            lowering.add(Op::Export(number), &[value]);
        }
        let recorded = plan.actions.iter().filter_map(|action| action.when).chain(plan.trapped);
        let ends = Some(plan.program.ends).filter(|&ends| ends != Id::FALSE).map(|ends| (Mask::Ends, ends));
        for (mask, id) in recorded.map(|export| (Mask::Recorded, plan.exports[export])).chain(ends) {
            let Condition { test, a, b, wanted } = lowering.condition(id);
            lowering.add(Op::Mask { mask, test, wanted }, &[a, b]);
        }
    }
}
