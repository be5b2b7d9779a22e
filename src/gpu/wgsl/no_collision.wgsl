// Stands in for collision.wgsl, contacts.wgsl and birth_side.wgsl, where an emitter doesn't collide.

fn collide() {}
fn correct_requests(slides: bool, advance: vec2f) {}
fn confine_newborn(origin: vec2f, is_confined: bool) {}
