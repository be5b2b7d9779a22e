//! Values and colours.

use std::collections::BTreeMap;

use moonspark::{Value, parse_color};

use crate::support::Scene;

#[test]
fn rust_values_convert() {
    assert_eq!(Value::from(()), Value::Nil);
    assert_eq!(Value::from(true), Value::Bool(true));
    assert_eq!(Value::from(0.5_f64), Value::Number(0.5));
    assert_eq!(Value::from(0.5_f32), Value::Number(0.5));
    assert_eq!(Value::from(-2_i32), Value::Number(-2.0));
    assert_eq!(Value::from(2_u32), Value::Number(2.0));
    assert_eq!(Value::from("a"), Value::Text("a".to_owned()));
    assert_eq!(Value::from("a".to_owned()), Value::Text("a".to_owned()));
    assert_eq!(Value::from(vec![Value::Nil]), Value::List(vec![Value::Nil]));
    assert_eq!(Value::map([("n", 1)]), Value::Map(BTreeMap::from([("n".to_owned(), Value::Number(1.0))])));
}

#[test]
fn values_are_read_by_kind() {
    let map = Value::map::<String, Value>([("n".into(), 1.into()), ("word".into(), "a".into())]);
    assert_eq!(map.get("n").and_then(Value::as_number), Some(1.0_f64));
    assert_eq!(map.get("word").and_then(Value::as_text), Some("a"));
    assert_eq!(map.get("absent"), None);
    assert_eq!(map.as_number(), None);
    assert_eq!(map.as_text(), None);
}

#[test]
fn values_reach_a_script_and_come_back() {
    let mut scene = Scene::new("return fx.effect { events = { ping = function(e, args) e:signal('pong', args) end } }");
    let list = Value::List(vec![1.into(), true.into(), "é".into()]);
    let args = Value::map([("list", list.clone()), ("tint", Value::Color([1.0, 0.5, 0.0, 1.0]))]);
    assert!(scene.instance().send("ping", args));
    let echo = scene.run(1).signals()[0].1;
    assert_eq!(echo.get("list"), Some(&list));
    assert_eq!(echo.get("tint"), Some(&Value::map([("r", 1.0), ("g", 0.5), ("b", 0.0), ("a", 1.0)])));
}

#[test]
fn colours_are_parsed() {
    assert_eq!(parse_color("#f00"), Some([1.0, 0.0, 0.0, 1.0]));
    assert_eq!(parse_color("#00ff00"), Some([0.0, 1.0, 0.0, 1.0]));
    assert_eq!(parse_color("#0000ff00"), Some([0.0, 0.0, 1.0, 0.0]));
    assert_eq!(parse_color("#nope"), None);
}

#[test]
fn a_limit_is_set_by_its_name() {
    let mut limits = moonspark::Limits::default();
    limits.set("step_time", 0.5).unwrap();
    limits.set("particles", 12.0).unwrap();
    assert_eq!((limits.step_time.as_millis(), limits.particles), (500, 12));
    assert!(limits.set("particle", 1.0).unwrap_err().to_string().contains("the choices are"));
    assert!(limits.set("particles", f64::NAN).is_err());
}
