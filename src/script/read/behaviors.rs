//! The behaviors in the list part of an emitter, a beam or a canvas.
//!
//! Nothing past this file knows of behaviors. `compose.lua` joins their rules and the emitter's own into one Lua function of
//! each kind, which is compiled like any other rule. Their `attrs` and their images join the emitter's.

use std::sync::Arc;

use mlua::{Function, IntoLuaMulti, Value};

use super::{
    KeyTable, Read,
    behavior_params::{self, Declared, Given},
    values,
};
use crate::{
    Image, Param, ParamKind,
    compile::{Place, Rule},
    effect::{
        FunctionId,
        keys::{self, Owner},
    },
    random,
    script::{
        Vm,
        callbacks::{behavior_of, declaration},
        data::describe,
    },
};

/// More would nest calls deeper than the compiler follows them.
const MOST_BEHAVIORS: usize = 24;
/// A salt is a whole number that a float holds exactly.
const SALT_BITS: u64 = 0xf_ffff;

/// What holds the behaviors.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub owner: Owner,
    pub name_key: u64,
    pub is_local: bool,
    /// The effect's.
    pub params: &'a [Param],
}

/// A behavior that has been given its values.
struct Listed {
    /// What `fx.behavior` was given.
    definition: KeyTable,
    /// The line that gave it its values, and the function that makes its `b`.
    place: Place,
    values: Function,
}

#[derive(Default)]
pub struct Behaviors {
    listed: Vec<Listed>,
    /// The images of their params, each with the name that `s:sample` knows it by.
    pub maps: Vec<(String, Arc<Image>)>,
}

/// Whether a value is what a behavior's function returned.
pub fn is_behavior(value: &Value) -> bool {
    value.as_table().and_then(behavior_of).is_some()
}

/// Calls a function of `compose.lua`.
fn compose(vm: &Vm, name: &str, args: impl IntoLuaMulti, place: Place) -> Read<Function> {
    let made = vm.uninterrupted(|| vm.internals.compose.raw_get::<Function>(name)?.call(args));
    made.map_err(|error| vm.failed(&error, place))
}

impl Behaviors {
    /// `items` are the flattened list part of `keys`.
    pub fn read(vm: &mut Vm, keys: &KeyTable, items: &[Value], holder: Holder) -> Read<Self> {
        if items.len() > MOST_BEHAVIORS {
            return Err(
                vm.diagnostic(keys.place, format!("this has more than the limit of {MOST_BEHAVIORS} behaviors"))
            );
        }
        let mut all = Self::default();
        for item in items {
            let Some((table, definition)) = item.as_table().and_then(|table| Some((table, behavior_of(table)?))) else {
                let hint = if item.is_function() { "; a behavior needs its braces, as in fx.wave {}" } else { "" };
                let what = describe(item);
                let message =
                    format!("each key here is written name = value, but {what} has no name and is no behavior");
                return Err(vm.diagnostic(keys.place, message + hint));
            };
            let [given, definition] = [table.clone(), definition].map(|table| {
                let (_, place) = declaration(&table).expect("fx has made it");
                KeyTable::new(table, place)
            });
            all.add(vm, definition, &given.of_any_call(), holder)?;
        }
        Ok(all)
    }

    fn add(&mut self, vm: &mut Vm, definition: KeyTable, given: &KeyTable, holder: Holder) -> Read<()> {
        definition.only(vm, keys::OF_BEHAVIOR)?;
        let name = definition.with(vm, "name", values::text)?.unwrap_or("behavior".into());
        let is_foreign = |rule: &Rule| match holder.owner {
            Owner::Beam => matches!(rule, Rule::OnDeath | Rule::OnCollide),
            owner => owner == Owner::Canvas,
        };
        if let Some(rule) = Rule::ALL.into_iter().filter(is_foreign).find(|rule| !definition.get(rule.name()).is_nil())
        {
            let owner = if holder.owner == Owner::Beam { "a beam" } else { "a canvas" };
            let message = format!("the behavior '{name}' has the rule {}, which {owner} can't have", rule.name());
            return Err(vm.diagnostic(given.place, message));
        }

        let params = behavior_params::declared(vm, &definition)?;
        given.only(vm, &params.iter().map(|param| &*param.name).collect::<Vec<_>>())?;
        let (mut fixed, mut readers) =
            (vec![("space", self.text(vm, ["world", "local"][usize::from(holder.is_local)]))], Vec::new());
        for param in &params {
            given.warn_of_draw(vm, &param.name, "use fx.range or a function(e)");
            match param.given(vm, given, holder.params)? {
                Given::Fixed(value) => fixed.push((&param.name, value)),
                Given::Image(path) => {
                    let image = vm.state.lock().images.whole(path);
                    let image = image.map_err(|problem| given.error(vm, &param.name, problem))?;
                    self.maps.push((format!("{name}.{} ({})", param.name, self.listed.len() + 1), image));
                    fixed.push((&param.name, self.text(vm, &self.maps[self.maps.len() - 1].0)));
                }
                varying => readers.push((&*param.name, self.reader(vm, param, varying, given, holder)?)),
            }
        }
        let readers = (!readers.is_empty()).then(|| vm.lua.create_table_from(readers)).transpose();
        let names = vm.lua.create_table_from(params.iter().map(|param| (&*param.name, &*param.name)));
        let tables = readers.and_then(|readers| Ok((name, names?, vm.lua.create_table_from(fixed)?, readers)));
        let values = compose(vm, "values_of", tables.map_err(|error| vm.failed(&error, given.place))?, given.place)?;
        self.listed.push(Listed { definition, place: given.place, values });
        Ok(())
    }

    fn text(&self, vm: &Vm, text: &str) -> Value {
        vm.lua.create_string(text).map_or(Value::Nil, Value::String)
    }

    /// The function that gives a param's value for a particle.
    fn reader(&self, vm: &Vm, param: &Declared, value: Given, given: &KeyTable, holder: Holder) -> Read<Function> {
        use ParamKind::{ColorRange, Curve, Gradient, Range};
        let (source, is_param, needs_particle) = match value {
            Given::PerParticle(value) => (value, false, true),
            Given::Function(function) => (function, false, false),
            Given::Param(Param { name, kind, .. }) => {
                (self.text(vm, &name), true, matches!(kind, Range | Curve | ColorRange | Gradient))
            }
            Given::Fixed(_) | Given::Image(_) => unreachable!("it doesn't vary"),
        };
        if needs_particle && holder.owner == Owner::Canvas {
            let problem =
                "is a range, a curve or a gradient, but a canvas has no particle; give it a value or a function(e)";
            return Err(given.error(vm, &param.name, problem));
        }
        let key = random::combine(holder.name_key, random::name_key(&param.name));
        let salt = random::combine(key, self.listed.len() as u64) & SALT_BITS;
        let [form, returns] = param.form.resolver();
        let complaint = format!("'{}' must be a function that returns {returns}", param.name);
        let args = (form, source, is_param, salt, holder.owner == Owner::Beam, complaint);
        compose(vm, "reader", args, given.place)
    }

    /// The tables of `attrs` that they declare.
    pub fn attrs(&self, vm: &Vm) -> Read<Vec<KeyTable>> {
        let tables = self.listed.iter().map(|listed| listed.definition.table(vm, "attrs", "{ name = default }"));
        tables.filter_map(Result::transpose).collect()
    }

    /// The rule of some name that does what the behaviors' rules do, and then what the rule among `keys` does.
    pub fn rule(&self, vm: &mut Vm, keys: &KeyTable, name: &str) -> Read<Option<FunctionId>> {
        let mut rules = Vec::new();
        for Listed { definition, place, values } in &self.listed {
            rules.extend(definition.lua_function(vm, name)?.map(|rule| (rule, Some(values), *place)));
        }
        let Some(&(_, _, place)) = rules.first() else { return keys.function(vm, name) };
        rules.extend(keys.lua_function(vm, name)?.map(|own| (own, None, place)));

        let (mut joined, last) = (None, rules.len() - 1);
        for (number, (rule, values, _)) in rules.into_iter().enumerate() {
            joined = Some(if name == Rule::Pixel.name() {
                compose(vm, if number == last { "pixel_rule" } else { "pixel_layer" }, (rule, values, joined), place)?
            } else {
                let has_second = [Rule::Update, Rule::OnCollide].map(Rule::name).contains(&name);
                let bind = |values| compose(vm, "bind", (&rule, values, has_second), place);
                let rule = values.map(bind).transpose()?.unwrap_or(rule);
                joined.map_or(Ok(rule.clone()), |earlier: Function| compose(vm, "both", (earlier, rule), place))?
            });
        }
        joined.map(|function| vm.keep_function(function, place)).transpose()
    }
}
