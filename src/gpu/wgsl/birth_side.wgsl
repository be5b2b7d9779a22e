// Keeps a birth on the right side of a surface, as sim/particles/cpu/birth_side.rs does. The reasons are there.

fn in_world(point: vec2f, is_local: bool) -> vec2f { return select(point, point_to_world(point), is_local); }
fn out_of_world(point: vec2f, is_local: bool) -> vec2f { return select(point, point_to_local(point), is_local); }

// The first word of a request's `x` or `y`, among its values. NONE if it has none.
fn given_coordinate(at: u32, request: Request, axis: u32) -> u32 {
    var found = NONE;
    for (var number = 0u; number < request.values; number++) {
        let value = at + Request_WORDS + number * VALUE_WORDS;
        found = select(found, value, request_word(value) % (1u << COLUMN_BITS) == axis);
    }
    return found;
}

fn value_range(value: u32) -> vec2f { return vec2f(ms_number(request_word(value + 1u)), ms_number(request_word(value + 2u))); }

// `seen` is where the rule saw the particle, and `position` is where the particle belongs. Both are in the world.
fn move_request(at: u32, given: vec2u, seen: vec2f, position: vec2f) {
    var request = load_Request(at);
    let is_local = select(request.conversion == TO_LOCAL, request.conversion == SAME_SPACE, IS_LOCAL);
    let own = out_of_world(position, is_local);
    let shift = own - out_of_world(seen, is_local);
    var point = own;
    for (var axis = 0u; axis < 2u; axis++) {
        if given[axis] != NONE {
            point[axis] = dot(value_range(given[axis]), vec2f(0.5));
        }
    }
    let start = request.position - request.travel;
    // In one loop, so that the driver compiles one copy of the search.
    var ends = array(in_world(start, is_local), in_world(point, is_local), in_world(point, is_local) + (position - seen));
    var shares = vec3f(FAR_OFF);
    for (var end = u32(!request.on_path); end < select(3u, 1u, all(given == vec2u(NONE))); end++) {
        shares[end] = crossing(sweep_of_point(position, ends[end], 0.0));
    }
    request.position = own;
    request.travel = select(vec2f(0.0), (own - start) * min(shares.x, 1.0), request.on_path);
    store_Request(at, request);
    for (var axis = 0u; axis < 2u && shares.y < FAR_OFF && shares.z == FAR_OFF; axis++) {
        if given[axis] != NONE {
            let range = value_range(given[axis]) + shift[axis];
            add_value(given[axis], 0u, request_word(given[axis]), range);
        }
    }
}

// Corrects the requests of the pass that has just run. After `update`, `slides` is set. After `on_collide`, `advance` is
// that of the hit.
fn correct_requests(slides: bool, advance: vec2f) {
    reads_listed = false;
    for (var at = last_request; at != NONE && has_colliders(); at = load_Request(at).earlier) {
        let request = load_Request(at);
        let given = vec2u(given_coordinate(at, request, 0u), given_coordinate(at, request, 1u));
        let is_local = select(request.conversion == TO_LOCAL, request.conversion == SAME_SPACE, IS_LOCAL);
        let seen = select(world_position(), in_world(request.position, is_local), request.at_particle);
        var position = seen + advance;
        if slides && request.is_confined {
            position = slide_to(seen);
        }
        if request.is_confined && any(position != seen) && is_finite_point(position) {
            move_request(at, given, seen, position);
        }
    }
}

// The drift of a surface that a point is touching, and in z whether the point has a side. z is negative if there is none.
fn touched_at(point: vec2f) -> vec3f {
    var touched = vec3f(0.0, 0.0, -1.0);
    var near = search_round(point, 0.0);
    for (var listing = next_listing(&near); listing != NONE; listing = next_listing(&near)) {
        let surface = surface_at(listing);
        let offset = offset_from(surface, point);
        let normal = normalize_or(offset, outward_of(surface));
        if is_in(surface.group, instance.groups) && length(offset) < SKINS_IN_TOUCH * skin_at(point, normal) {
            touched = vec3f(surface.drift, f32(length(offset) >= ROUNDINGS_ON_SURFACE * rounding_at(point, normal)));
        }
    }
    return touched;
}

// Stops a newborn's shape at the first surface from its origin, if that origin is known to be on one side.
fn confine_newborn(origin: vec2f, is_confined: bool) {
    let start = select(origin, earlier_to_world(origin), IS_LOCAL);
    if !has_colliders() || !is_finite_point(start) {
        return;
    }
    let touched = touched_at(start);
    let lead = select(p_lead / instance.seconds.x, 0.0, is_confined);
    var point = position();
    if any(point != origin) && (is_confined || touched.z > 0.0) {
        let lag = saturate(1.0 - p_delay / instance.seconds.x - lead);
        let share = crossing(sweep_of_point(start, select(point, earlier_to_world(point), IS_LOCAL), lag));
        point = select(point, origin + (point - origin) * share, share < FAR_OFF);
    }
    if touched.z >= 0.0 && !IS_LOCAL {
        point -= touched.xy * lead;
        p_lead = 0.0;
    }
    p_x = point.x;
    p_y = point.y;
}
