//! The passes that a step is made of, each as a program round the rule that it holds.

use super::{
    curves::follow,
    keys::Key,
    motion::{Decay, Drag, Flight, GivenForces, LARGEST_EXPONENT, SAFE_MAGNITUDE, heading},
    residual::{Accumulator, Compensated, flag_many_turns, needs_residuals},
    sources::KeySources,
};
use crate::{
    compile::{CompiledRule, Refusal, Request, Rule},
    ir::{Binary, Graph, Id, Lifespan, Node, Particle, Phase, Program, Reporting, Unary, column::*},
};

/// In the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Gives newborns their keys.
    Keys,
    Spawn,
    /// Under analytic motion, makes particles set off afresh from where they are, so that the forces can change.
    /// It is given the clock at the start of the step, and the old forces.
    Rebase,
    /// These two come before the next two where an emitter [moves first](super::Emitter::moves_first).
    Motion,
    FirstMotion,
    /// Motion, unless that has been done; then `update`; then whose life is over.
    Update,
    /// The same for the part of their first step that newborns live through.
    FirstUpdate,
    OnCollide,
    OnDeath,
    Point,
}

impl Pass {
    pub const ALL: [Self; 10] = [
        Self::Keys,
        Self::Spawn,
        Self::Rebase,
        Self::Motion,
        Self::FirstMotion,
        Self::Update,
        Self::FirstUpdate,
        Self::OnCollide,
        Self::OnDeath,
        Self::Point,
    ];

    #[inline]
    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Keys | Self::Rebase | Self::Motion | Self::FirstMotion => None,
            Self::Spawn => Some(Rule::Spawn),
            Self::Update | Self::FirstUpdate => Some(Rule::Update),
            Self::OnCollide => Some(Rule::OnCollide),
            Self::OnDeath => Some(Rule::OnDeath),
            Self::Point => Some(Rule::Point),
        }
    }

    #[inline]
    pub fn phase(self) -> Phase {
        self.rule().map_or(Phase::Keys, Rule::phase)
    }

    /// Whether it runs on the spawn buffer.
    #[inline]
    pub fn is_for_newborns(self) -> bool {
        matches!(self, Self::Keys | Self::Spawn | Self::FirstMotion | Self::FirstUpdate)
    }

    /// Whether it runs on a buffer that all instances share: that one, or the one of contacts.
    #[inline]
    pub fn is_packed(self) -> bool {
        self.is_for_newborns() || self == Self::OnCollide
    }
}

/// What one of a pass's actions reports.
#[derive(Debug)]
pub enum Meaning {
    Request(Request),
    /// Why the particle is about to be reported as trapped.
    Fallback(Refusal),
    /// The particle has moved, and its rule is left to the VM.
    Trapped,
    /// Its place or size is not finite. Its life has ended.
    Broken,
    /// Under analytic motion, it is so fast or so far off that it must be checked in every step.
    NearOverflow,
    /// It is so far from the origin, or has made so many turns, that rounding would lose its motion unless the pass is
    /// made for that.
    Far,
}

/// Adds a pass's rule, given the particle and its `dt`.
pub type RuleInPass<'a, E> = &'a mut dyn FnMut(&mut Program, Particle, Id) -> Result<CompiledRule, E>;

/// The most steps ahead that a death is dated. Analytic particles are rebased before then.
const FURTHEST_DEATH: f64 = (1 << 30) as f64;

/// Fills `program` with a pass. Gives the meaning of each of its actions.
pub fn lower<E>(
    pass: Pass,
    sources: KeySources,
    program: &mut Program,
    rule: RuleInPass<E>,
) -> Result<Vec<Meaning>, E> {
    let graph = &mut program.graph;
    let is_first = matches!(pass, Pass::FirstMotion | Pass::FirstUpdate);
    let sets_off = pass == if sources.emitter.moves_first() { Pass::FirstMotion } else { Pass::FirstUpdate };
    let delay = if is_first { graph.column(DELAY) } else { Id::ZERO };
    let step = sources.step(graph);
    let dt = graph.sub(step, delay);
    let mut p = Particle::load(graph, sources.names.columns(), step, if sets_off { delay } else { Id::ZERO });
    if sets_off {
        p.values[START_AGE] = graph.column(AGE);
        sources.go_back_to_birth(graph, &mut p);
    }
    let mut lowering = Lowering { sources, program, meanings: Vec::new(), dt, is_first };
    match pass {
        Pass::Keys => sources.set_up(&mut lowering.program.graph, &mut p),
        Pass::Rebase => lowering.rebase(&mut p),
        Pass::Update if sources.emitter.is_analytic() => lowering.expire(&p),
        Pass::FirstUpdate if sources.emitter.is_analytic() => lowering.set_off(&mut p),
        Pass::Motion | Pass::FirstMotion => lowering.move_alone(&mut p),
        Pass::Update | Pass::FirstUpdate => p = lowering.update(p, rule)?,
        Pass::Spawn | Pass::OnCollide | Pass::Point => p = lowering.rule_alone(p, pass, rule)?,
        Pass::OnDeath => drop(lowering.rule(p.clone(), rule)?),
    }
    p.store(lowering.program, dt);
    Ok(lowering.meanings)
}

struct Lowering<'a> {
    sources: KeySources<'a>,
    program: &'a mut Program,
    meanings: Vec<Meaning>,
    dt: Id,
    is_first: bool,
}

impl Lowering<'_> {
    fn report(&mut self, when: Id, meaning: Meaning) {
        if when != Id::FALSE {
            self.program.add_action(when, Vec::new(), Reporting::Each, None);
            self.meanings.push(meaning);
        }
    }

    /// Runs the rule. Where it traps, it has done and asked for nothing.
    fn rule<E>(&mut self, before: Particle, rule: RuleInPass<E>) -> Result<Particle, E> {
        let longest = self.sources.longest_lifetime(&mut self.program.graph);
        let first = self.program.graph.size();
        let CompiledRule { particle: mut p, requests, fallbacks, .. } = rule(self.program, before.clone(), self.dt)?;
        self.program.widen_rule(first, Some(Lifespan { age: before.values[AGE], longest }));
        self.meanings.extend(requests.into_iter().map(Meaning::Request));
        let Program { graph, trap, actions, .. } = self.program;
        let finished = graph.not(*trap);
        for action in actions.iter_mut().filter(|action| action.scope.is_none()) {
            action.when = graph.and(action.when, finished);
        }
        p.replace_where(graph, *trap, &before);
        fallbacks.into_iter().for_each(|(when, reason)| self.report(when, Meaning::Fallback(reason)));
        self.report(self.program.trap, Meaning::Trapped);
        Ok(p)
    }

    /// Ends lives where `when` holds, except those that are left to the VM. Gives where that is.
    fn end_where(&mut self, when: Id) -> Id {
        let Program { graph, trap, ends, .. } = self.program;
        let finished = graph.not(*trap);
        let here = graph.and(when, finished);
        *ends = graph.or(*ends, here);
        here
    }

    fn rule_alone<E>(&mut self, before: Particle, pass: Pass, rule: RuleInPass<E>) -> Result<Particle, E> {
        let mut p = self.rule(before, rule)?;
        if pass != Pass::OnCollide {
            // It has come from nowhere, so a teleport is only a move.
            p.teleported = Id::FALSE;
        }
        self.end_where(p.killed);
        if pass == Pass::Point {
            let is_lost = is_broken(&mut self.program.graph, &p, false);
            self.end_where(is_lost);
        }
        Ok(p)
    }

    fn move_alone(&mut self, p: &mut Particle) {
        let before = p.clone();
        let travel = self.motion(p);
        p.values[MOVED_X..=TURNED].copy_from_slice(&travel);
        self.keep_heading(&before, p);
        self.keep_start(&before, p);
        self.drop_near_residuals(&before, p);
    }

    fn update<E>(&mut self, before: Particle, rule: RuleInPass<E>) -> Result<Particle, E> {
        let has_moved = self.sources.emitter.moves_first();
        let mut moved = before.clone();
        let travel =
            if has_moved { [MOVED_X, MOVED_Y, TURNED].map(|it| before.values[it]) } else { self.motion(&mut moved) };
        let mut p = self.rule(moved.clone(), rule)?;
        self.record_changes([&before, &moved], travel, &mut p);
        if !has_moved {
            self.keep_heading(&before, &mut p);
            self.keep_start(&before, &mut p);
        }
        self.break_path_at_teleport(&mut p);
        if self.sources.allowances.far {
            for it in Accumulator::ALL {
                p.values[it.residual] = it.of(&moved).residual_of(&mut self.program.graph, p.values[it.value]);
            }
        }
        self.drop_near_residuals(&before, &mut p);
        let is_turned_by_rule = p.values[ROTATION] != moved.values[ROTATION];
        if self.sources.allowances.far && is_turned_by_rule {
            let graph = &mut self.program.graph;
            let gained = graph.sub(p.values[RESIDUAL_ROTATION], before.values[RESIDUAL_ROTATION]);
            p.values[TURNED] = graph.add(p.values[TURNED], gained);
        }
        let is_in_vm = self.program.trap == Id::TRUE;
        self.check_residuals(&mut p, is_turned_by_rule || is_in_vm);

        let resized = [SIZE, SCALE_X, SCALE_Y].iter().any(|&column| p.values[column] != before.values[column]);
        self.remove_if_broken(&p, self.is_first || resized);
        self.end_where(p.killed);
        if !self.is_first {
            let is_young = self.program.graph.binary(Binary::Less, p.values[AGE], p.values[LIFETIME]);
            let is_old = self.program.graph.not(is_young);
            self.end_where(is_old);
        }
        Ok(p)
    }

    /// Notes where the path that collision sweeps starts.
    fn keep_start(&self, before: &Particle, p: &mut Particle) {
        if self.sources.emitter.collision.is_some() {
            p.values[PREVIOUS_X..=PREVIOUS_Y].copy_from_slice(&before.values[X..=Y]);
        }
    }

    fn break_path_at_teleport(&mut self, p: &mut Particle) {
        if self.sources.emitter.collision.is_some() {
            let graph = &mut self.program.graph;
            let nowhere = graph.constant(f64::NAN);
            p.values[PREVIOUS_X] = graph.select(p.teleported, nowhere, p.values[PREVIOUS_X]);
        }
    }

    /// So that it goes on pointing the same way if it is now still.
    fn keep_heading(&mut self, before: &Particle, p: &mut Particle) {
        if self.sources.emitter.look.aligned && self.sources.emitter.beam.is_none() {
            let kept = self.program.graph.with_terms(|terms| {
                let pair = |first: usize| [0, 1].map(|axis| terms.term(before.values[first + axis]));
                heading(pair(VX), pair(HEADING_X)).map(|part| part.id)
            });
            p.values[HEADING_X..=HEADING_Y].copy_from_slice(&kept);
        }
    }

    /// Only those that were far already keep a residual. They have been reported, so what they do is the same whether or
    /// not another instance's were first.
    fn drop_near_residuals(&mut self, before: &Particle, p: &mut Particle) {
        if self.sources.allowances.far {
            let graph = &mut self.program.graph;
            for it in Accumulator::ALL {
                let was_far = if self.is_first { Id::FALSE } else { it.is_needed(graph, before) };
                p.values[it.residual] = graph.select(was_far, p.values[it.residual], Id::ZERO);
            }
        }
    }

    /// Asks for residuals if `p` needs them and the pass has none.
    fn check_residuals(&mut self, p: &mut Particle, rule_may_turn: bool) {
        let graph = &mut self.program.graph;
        if self.sources.allowances.far {
            return flag_many_turns(graph, p);
        }
        let is_still = if rule_may_turn { Id::FALSE } else { graph.with(Binary::Equal, p.values[SPIN], 0.0) };
        let is_turning = graph.not(is_still);
        let far = needs_residuals(graph, p, is_turning);
        self.report(far, Meaning::Far);
    }

    /// Moves `p` along each axis, and turns it.
    fn travel(&mut self, p: &mut Particle, amounts: [Id; 3]) {
        let graph = &mut self.program.graph;
        for (it, amount) in Accumulator::ALL.into_iter().zip(amounts) {
            if self.sources.allowances.far {
                let Compensated { value, residual } = it.of(p).add(graph, amount);
                p.values[it.value] = value;
                p.values[it.residual] = residual;
            } else {
                p.values[it.value] = graph.add(p.values[it.value], amount);
            }
        }
    }

    fn remove_if_broken(&mut self, p: &Particle, check_size: bool) {
        let broken = is_broken(&mut self.program.graph, p, check_size);
        let removed = self.end_where(broken);
        self.report(removed, Meaning::Broken);
    }

    /// Moves `p` through `dt`. Gives how far it went and turned.
    fn motion(&mut self, p: &mut Particle) -> [Id; 3] {
        let graph = &mut self.program.graph;
        let drag = self.sources.key(graph, Key::Drag, 0);
        let zoom = self.sources.zoom(graph);
        let gravity = [0, 1].map(|axis| self.sources.key(graph, Key::Gravity, axis));
        let travel = graph.with_terms(|terms| {
            let [mut drag, zoom, dt] = [drag, zoom, self.dt].map(|id| terms.term(id));
            if let Some(curve) = &self.sources.emitter.drag {
                let [age, lifetime] = [AGE, LIFETIME].map(|column| terms.term(p.values[column]));
                drag = follow(curve, ((age - dt * 0.5) / lifetime).saturate());
            }
            let Decay { kept, reach, fall } = Decay::new((drag.id != Id::ZERO).then(|| Drag::new(drag)), dt);
            let reach = (-(drag * dt)).is_below(LARGEST_EXPONENT).select(reach, dt.of(f64::INFINITY));
            let turned = terms.term(p.values[SPIN]) * dt;
            let [x, y] = [0, 1].map(|axis| {
                let gravity = terms.term(gravity[axis]) * zoom;
                let velocity = terms.term(p.values[VX + axis]);
                let travel = velocity * reach + gravity * fall;
                p.values[VX + axis] = (velocity * kept + gravity * reach).id;
                travel.id
            });
            [x, y, turned.id]
        });
        self.travel(p, travel);
        travel
    }

    /// Records in `p` how it differs from before the step, for drawing between steps.
    fn record_changes(&mut self, [before, moved]: [&Particle; 2], travel: [Id; 3], p: &mut Particle) {
        let graph = &mut self.program.graph;
        for ((column, change), travel) in [(X, MOVED_X), (Y, MOVED_Y), (ROTATION, TURNED)].into_iter().zip(travel) {
            let by_rule = p.values[column] != moved.values[column];
            let mut whole = if by_rule { graph.sub(p.values[column], before.values[column]) } else { travel };
            if by_rule && self.sources.emitter.moves_first() {
                whole = graph.add(whole, travel);
            }
            p.values[change] = match column {
                // A newborn had no look before its first `update` gave it one.
                ROTATION if self.is_first => travel,
                ROTATION => whole,
                _ => graph.select(p.teleported, Id::ZERO, whole),
            };
        }
        let raised = if p.values[Z] == before.values[Z] { Id::ZERO } else { graph.sub(p.values[Z], before.values[Z]) };
        p.values[MOVED_Z] = graph.select(p.teleported, Id::ZERO, raised);
        for (scale, change) in [(SCALE_X, GREW_X), (SCALE_Y, GREW_Y)] {
            let [now, then] = [&*p, before].map(|p| [p.values[SIZE], p.values[scale]]);
            p.values[change] = if now == then || self.is_first {
                Id::ZERO
            } else if now[0] == then[0] {
                let stretch = graph.sub(now[1], then[1]);
                graph.mul(stretch, now[0])
            } else {
                let [now, then] = [now, then].map(|[size, scale]| graph.mul(size, scale));
                graph.sub(now, then)
            };
        }
    }

    /// Starts an analytic particle from where it is stored: dates its death, and checks where this step takes it.
    fn set_off(&mut self, p: &mut Particle) {
        let mut moved = p.clone();
        self.motion(&mut moved);
        self.remove_if_broken(&moved, true);

        let [dies, is_near_overflow] = self.program.graph.with_terms(|terms| {
            let [stored_age, lifetime] = [p.stored_age, p.values[LIFETIME]].map(|id| terms.term(id));
            let step = terms.build(|graph| self.sources.step(graph));
            let is_young_after =
                |steps: Id| terms.node(Node::Age([steps, step.id, stored_age.id])).binary(Binary::Less, lifetime);
            // The quotient is within a step of the one in which the exact age reaches the lifetime.
            let near = ((lifetime - stored_age) / step + 0.5).floor();
            let steps = near + is_young_after(near.id);
            // Nothing dies of age in its first step.
            let steps = step.of(2.0).max(steps).min(step.of(FURTHEST_DEATH));
            let extent =
                [Y, VX, VY].iter().fold(terms.term(p.values[X]).abs(), |sum, &c| sum + terms.term(p.values[c]).abs());
            [terms.node(Node::StepAfter([p.values[BORN], steps.id])), extent.is_below(SAFE_MAGNITUDE).unary(Unary::Not)]
                .map(|term| term.id)
        });
        p.values[DIES] = dies;
        self.report(is_near_overflow, Meaning::NearOverflow);
        self.check_residuals(p, false);
    }

    fn rebase(&mut self, p: &mut Particle) {
        let forces = GivenForces { first: 1, has_drag: self.sources.emitter.has_drag() };
        let before = p.clone();
        self.keep_heading(&before, p);
        let travel = self.program.graph.with_terms(|terms| {
            let zero = terms.constant(0.0);
            let from_here = Flight { position: [zero; 2], rotation: zero, ..Flight::stored(terms) };
            let flight = from_here.after(terms, terms.term(p.values[AGE]) - terms.column(START_AGE), forces);
            p.values[VX..=VY].copy_from_slice(&flight.velocity.map(|part| part.id));
            [flight.position[0], flight.position[1], flight.rotation].map(|part| part.id)
        });
        self.travel(p, travel);
        self.drop_near_residuals(&before, p);
        p.values[START_AGE] = p.values[AGE];
        self.set_off(p);
    }

    fn expire(&mut self, p: &Particle) {
        let overdue = Particle::steps_since(&mut self.program.graph, p.values[DIES]);
        self.program.ends = self.program.graph.binary(Binary::LessEqual, Id::ZERO, overdue);
    }
}

fn is_broken(graph: &mut Graph, p: &Particle, check_size: bool) -> Id {
    let columns = if check_size { &[Y, SCALE_X, SCALE_Y, SIZE][..] } else { &[Y] };
    let sum = columns.iter().fold(p.values[X], |sum, &column| graph.add(sum, p.values[column]));
    let size = graph.unary(Unary::Abs, sum);
    let is_finite = graph.with(Binary::Less, size, f64::INFINITY);
    graph.not(is_finite)
}
