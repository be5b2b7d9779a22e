// Makes the requests for a rule's `emit` calls.

struct Asking {
    emitter: u32,
    order: u32,
    count: f32,
    at_particle: bool,
    // Whether its origin is the particle, or a point that the rule gave.
    has_point: bool,
    position: vec2f,
    conversion: u32,
    on_path: bool,
    values: u32,
}

var<private> has_emitted: bool;
// In this pass.
var<private> requests_made: u32;
var<private> last_request = NONE;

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
    request.is_confined = COLLIDES && asking.has_point;
    request.earlier = last_request;
    store_Request(at, request);
    requests_made += 1u;
    last_request = at;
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
    for (var at = last_request; HAS_PATHS && phase != SPAWN_PHASE && at != NONE; at = load_Request(at).earlier) {
        var request = load_Request(at);
        if request.on_path && request.at_particle {
            request.travel = request.position - converted(position() - vec2f(p_moved_x, p_moved_y), request.conversion);
            request.seconds = clamp(age_now(), 0.0, instance.seconds.x);
            store_Request(at, request);
        }
    }
}
