// Makes the requests for a rule's `emit` calls.

struct Asking {
    emitter: u32,
    order: u32,
    count: f32,
    at_particle: bool,
    position: vec2f,
    conversion: u32,
    on_path: bool,
    values: u32,
}

var<private> has_emitted: bool;
// In this pass.
var<private> requests_made: u32;
var<private> last_on_path = NONE;

fn converted(point: vec2f, conversion: u32) -> vec2f {
    return select(select(point, point_to_world(point), conversion == TO_WORLD), point_to_local(point), conversion == TO_LOCAL);
}

// Gives where its values go, or NONE.
fn ask_for_births(asking: Asking) -> u32 {
    let count = u32(min(asking.count, f32(MOST_BIRTHS)));
    let at = claim_request();
    has_emitted = true;
    set_field(HAS_EMITTED, 1u);
    if at == NONE {
        atomicAdd(&state[DROPPED], count);
        return NONE;
    }
    var request: Request;
    request.emitter = asking.emitter;
    request.span = work.span;
    request.serial = instance.serial;
    request.step = instance.step;
    request.source = (u32(!asking.at_particle) << 31u) | (EMITTER << 4u) | phase;
    request.particle = place - work.first;
    request.order = (asking.order << 16u) | min(requests_made, 0xffffu);
    request.count = count;
    request.at_particle = asking.at_particle;
    request.position = converted(asking.position, asking.conversion);
    request.on_path = asking.on_path;
    request.values = asking.values;
    request.conversion = asking.conversion;
    request.earlier = last_on_path;
    store_Request(at, request);
    requests_made += 1u;
    last_on_path = select(last_on_path, at, asking.on_path && asking.at_particle && phase != SPAWN_PHASE);
    return at + Request_WORDS;
}

fn add_value(values: u32, number: u32, code: u32, range: vec2f) {
    if values != NONE {
        let at = values + number * VALUE_WORDS;
        set_request_word(at, code);
        set_request_word(at + 1u, ms_word(range.x));
        set_request_word(at + 2u, ms_word(range.y));
    }
}

// A particle's path is known only once its pass is over.
fn trace_paths() {
    reads_listed = false;
    while HAS_PATHS && last_on_path != NONE {
        var request = load_Request(last_on_path);
        request.travel = request.position - converted(position() - vec2f(p_moved_x, p_moved_y), request.conversion);
        request.seconds = clamp(age_now(), 0.0, instance.seconds.x);
        store_Request(last_on_path, request);
        last_on_path = request.earlier;
    }
}
