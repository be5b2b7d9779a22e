// Collision, as level/flight.rs and sim/collision.rs do it. The reasons are there; this is in floats.

const MOST_CONTACTS = 8u;
const GENTLE_BEND = 0.35;
const STEPS_AT_REST = 2u;

struct Flight {
    position: vec2f,
    end: vec2f,
    time: f32,
    velocity: vec2f,
    gain: vec2f,
    push: vec2f,
    radius: f32,
    was_resting: bool,
    has_rested: bool,
    contacts: u32,
}

struct Hit {
    is_found: bool,
    point: vec2f,
    normal: vec2f,
    speed: f32,
    tag: f32,
    is_strike: bool,
}

struct Rebound {
    path: vec2f,
    speed: f32,
    least: f32,
    rests: bool,
}

var<private> flight: Flight;
// Its keys as the flight began.
var<private> bounce: f32;
var<private> friction: f32;

fn skin() -> f32 { return 0.004 + coarseness(flight.position); }
fn share_of_step() -> f32 { return flight.time / instance.seconds.x; }
fn world_position() -> vec2f { return select(position(), point_to_world(position()), IS_LOCAL); }

fn world_velocity() -> vec2f {
    return select(vec2f(p_vx, p_vy), vector_to_world(vec2f(p_vx, p_vy)) + instance.velocity, IS_LOCAL);
}

fn may_be_engulfed() -> bool {
    return level.has_movers || all((flight.position >= level.appeared_least) & (flight.position <= level.appeared_greatest));
}

fn leave_solid() -> Hit {
    if flight.contacts >= MOST_CONTACTS || solid_at(flight.position, instance.groups, share_of_step()) == NONE {
        return Hit();
    }
    let exit = nearest_to(flight.position, FAR_OFF, instance.groups);
    if !exit.is_found || exit.distance > 0.0 {
        return Hit();
    }
    let way = exit.point + exit.normal * (flight.radius + skin()) - flight.position;
    if first_meeting(Sweep(flight.position, way, skin() / 2.0, 0.0, instance.groups, WAY_OUT)).listing != NONE {
        return Hit();
    }
    flight.position += way;
    flight.end += way;
    flight.was_resting = true;
    flight.contacts += 1u;
    return Hit(true, exit.point, exit.normal, 0.0, exit.tag, true);
}

fn shrunk(along: f32, by: f32) -> f32 { return max(abs(along) - by, 0.0) * sign(along); }

fn rebound_from(normal: vec2f, rest: vec2f) -> Rebound {
    let time = flight.time;
    let step = instance.seconds.x;
    let weight = -dot(instance.gravity, normal);
    let pushed = max(-dot(flight.push, normal), 0.0);
    let depth = max(-dot(rest, normal), 0.0);
    let outward = dot(flight.velocity, normal);
    let unpushed = max(-outward - pushed, 0.0);
    let steady_push = select(0.0, pushed, pushed < unpushed);
    let pull = weight + steady_push / step;
    let final_approach = unpushed + 0.5 * steady_push;
    let approach = select(0.0, sqrt(max(final_approach * final_approach - 2.0 * pull * depth, 0.0)), final_approach > 0.0);
    let leaving = bounce * approach;
    let least = max(weight, 0.0) * step + pushed;
    let rests = leaving <= least;

    let after = select(leaving, max(outward, 0.0), rests);
    let change = select(approach + leaving, after - outward, rests);
    let height = select((leaving - 0.5 * pull * time) * time, 0.0, rests);
    let blow = select(change, min(approach, change), rests);
    let shortening = friction * (blow + 0.5 * (change - blow)) * time;
    let tangent = perp(normal);
    flight.velocity = normal * after + tangent * shrunk(dot(flight.velocity, tangent), friction * change);
    flight.gain = select(normal * (-pull * time - pushed + 0.5 * steady_push), vec2f(0.0), rests);
    let speed = select(depth / time, approach, final_approach > 0.0 || time == 0.0);
    return Rebound(normal * height + tangent * shrunk(dot(rest, tangent), shortening), speed, least, rests);
}

fn meet(meeting: Meeting) -> Hit {
    let surface = load_Listing(meeting.listing);
    let normal = meeting.normal;
    let its_skin = skin();
    let carried = surface.drift / instance.seconds.x;
    let path = flight.end - flight.position;
    let relative = path - carried * flight.time;
    let descent = -dot(relative, normal);
    let gap = select(descent * meeting.share, meeting.share, meeting.share < 0.0) - its_skin / 2.0;
    let share = select(0.0, gap / descent, gap > 0.0);
    flight.position += path * share;
    flight.time *= 1.0 - share;
    let lead = carried * flight.time;
    let point = nearest_on(surface, flight.position + lead) - lead;

    flight.velocity -= carried;
    let rebound = rebound_from(normal, relative * (1.0 - share));
    let is_gentle = rebound.speed < 2.0 * rebound.least + GENTLE_BEND * length(flight.velocity);
    let is_strike = !(flight.was_resting && rebound.rests && (gap < its_skin || is_gentle));
    flight.velocity += carried;
    flight.end = flight.position + (lead + rebound.path + normal * max(-gap, 0.0));
    flight.was_resting |= rebound.rests;
    flight.has_rested |= rebound.rests;
    return Hit(true, point, normal, rebound.speed, surface.tag, is_strike);
}

fn fly_on() -> Hit {
    flight.velocity += flight.gain;
    flight.gain = vec2f(0.0);
    if flight.contacts >= MOST_CONTACTS {
        return Hit();
    }
    let path = kept_point(flight.end) - kept_point(flight.position);
    let reach = flight.radius + skin() / 2.0;
    let meeting = first_meeting(Sweep(flight.position, path, reach, share_of_step(), instance.groups, FLIGHT));
    if meeting.listing == NONE {
        flight.position = flight.end;
        return Hit();
    }
    flight.contacts += 1u;
    return meet(meeting);
}

// The path that is swept must be the one between the floats that are stored.
fn kept_point(point: vec2f) -> vec2f { return vec2f(ms_keep(point.x), ms_keep(point.y)); }

// Gives the particle its flight's place and velocity.
fn put() {
    let point = select(flight.position, point_to_local(flight.position), IS_LOCAL);
    let velocity = select(flight.velocity, vector_to_local(flight.velocity - instance.velocity), IS_LOCAL);
    let start = vec2f(p_previous_x, p_previous_y);
    let moved = select(vec2f(0.0), point - start, is_finite_point(start));
    p_moved_x = moved.x;
    p_moved_y = moved.y;
    p_x = point.x;
    p_y = point.y;
    p_vx = velocity.x;
    p_vy = velocity.y;
    p_residual_x = 0.0;
    p_residual_y = 0.0;
    p_rests_until = select(p_rests_until, instance.step + STEPS_AT_REST, flight.has_rested);
}

// Gives whether it has teleported.
fn set_off() -> bool {
    let own_start = vec2f(p_previous_x, p_previous_y);
    let earlier = mat2x2f(instance.earlier_x, instance.earlier_y) * own_start + instance.earlier_shift;
    let has_teleported = !is_finite_point(own_start);
    let moving_for = age_now() - p_start_age;
    flight = Flight();
    flight.end = world_position();
    flight.position = select(select(own_start, earlier, IS_LOCAL), flight.end, has_teleported);
    flight.time = select(instance.seconds.x, moving_for, moving_for > 0.0 && moving_for < instance.seconds.x);
    flight.velocity = world_velocity();
    if HAS_UPDATE && !has_teleported {
        flight.push = flight.velocity - (flight.end - flight.position) / flight.time - instance.gravity * (0.5 * flight.time);
    }
    flight.radius = p_radius * instance.scale;
    flight.was_resting = p_rests_until - instance.step <= STEPS_AT_REST;
    bounce = p_bounce;
    friction = p_friction;
    return has_teleported;
}

// Runs `on_collide`, and has the flight go on as that leaves it. Gives whether it has teleported.
fn hear(hit: Hit, round: u32) -> bool {
    put();
    let before = vec4f(p_x, p_y, p_vx, p_vy);
    let jumps = p_jumps;
    let normal = hit.normal + ms_zero();
    set_hit(array(hit.point.x, hit.point.y, normal.x, normal.y, hit.speed, hit.tag));
    begin_pass(ON_COLLIDE, COLLISION_PHASE + round);
    on_collide();
    end_pass();

    let point = select(flight.position, world_position(), any(before.xy != position()));
    if any(before.zw != vec2f(p_vx, p_vy)) {
        flight.velocity = world_velocity();
        flight.gain = instance.gravity * flight.time;
        flight.end = flight.position + (flight.velocity + 0.5 * flight.gain) * flight.time;
    }
    flight.end += point - flight.position;
    is_broken = !is_finite_point(flight.end + flight.velocity) || !is_finite_point(position() + vec2f(p_vx, p_vy));
    if jumps != p_jumps {
        flight.position = point;
        p_previous_x = ms_nan();
    }
    return jumps != p_jumps;
}

fn collide() {
    if !has_colliders() {
        return;
    }
    if MEASURES && is_live {
        measure();
        p_radius = 0.5 * abs(ms_number(exported[EXPORTED_WIDTH]));
    }
    let is_heard = HAS_ON_COLLIDE && (is_live || !(age_now() < p_lifetime));
    var is_arriving = set_off() || is_newborn || instance.has_jumped;
    var round = 0u;
    loop {
        var hit = Hit();
        if is_arriving || (flight.contacts == 0u && may_be_engulfed()) {
            hit = leave_solid();
        }
        is_arriving = false;
        if !hit.is_found {
            hit = fly_on();
        }
        if fuel < 0 {
            role = MEASURE;
            fault(NONE);
        }
        if !hit.is_found || has_faulted {
            break;
        }
        let is_told = is_heard && hit.is_strike;
        if is_told {
            is_arriving = hear(hit, round);
            round += 1u;
        }
        if KILLS || (is_told && ends) || is_broken || has_faulted {
            is_live = is_live && has_faulted;
            flight.contacts = select(flight.contacts, 0u, is_told);
            break;
        }
    }
    if flight.contacts > 0u {
        put();
    }
}
