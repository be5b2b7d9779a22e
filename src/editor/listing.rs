//! Lists a frame's controls by their accessible names, so that a program which moves the mouse can find them.

use egui::{FullOutput, accesskit::Node};
use serde_json::{Value, json};

/// The role, name and area of each control. `None` unless the context has been told to enable AccessKit.
pub fn list_controls(output: &FullOutput) -> Option<Vec<Value>> {
    let tree = output.platform_output.accesskit_update.as_ref()?;
    Some(tree.nodes.iter().filter_map(|(_, node)| describe(node)).collect())
}

fn describe(node: &Node) -> Option<Value> {
    let area = node.bounds().filter(|_| !matches!(node.role(), egui::Role::GenericContainer | egui::Role::TextRun))?;
    Some(json!({
        "role": format!("{:?}", node.role()),
        "name": node.label().or(node.value()).unwrap_or_default(),
        "area": [area.x0, area.y0, area.x1, area.y1],
    }))
}
