// Collision, as level/flight.rs, level/wedge.rs and sim/particles/cpu/collision.rs do it.
// The reasons are there; this is in floats.

struct Wall {
    normal: vec2f,
    velocity: vec2f,
    overlap: f32,
    rests: bool,
}

struct Progress {
    has_looked_for_solids: bool,
    was_inside: bool,
    is_wedged: bool,
    last_wall: Wall,
}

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
    is_arriving: bool,
    is_squeezed: bool,
    progress: Progress,
}

struct Hit {
    is_found: bool,
    point: vec2f,
    normal: vec2f,
    speed: f32,
    tag: f32,
    advance: vec2f,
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

fn lag() -> f32 { return select(flight.time, 0.0, flight.progress.was_inside); }
fn world_position() -> vec2f { return select(position(), point_to_world(position()), IS_LOCAL); }

fn world_velocity() -> vec2f {
    return select(vec2f(p_vx, p_vy), vector_to_world(vec2f(p_vx, p_vy)) + instance.velocity, IS_LOCAL);
}

fn is_under_new_solid() -> bool {
    return all((flight.position >= level.appeared_least) & (flight.position <= level.appeared_greatest));
}

fn free_advance(hit: Hit) -> vec2f {
    var sweep = sweep_of_point(flight.position, flight.position + hit.advance, 0.0);
    sweep.lags.x = lag() / instance.seconds.x;
    sweep.is_arriving = false;
    return hit.advance * min(crossing(sweep), 1.0);
}

fn leave_solid() -> Hit {
    flight.is_squeezed = false;
    if flight.contacts >= MOST_CONTACTS || solid_at(flight.position, instance.groups, lag() / instance.seconds.x) == NONE {
        return Hit();
    }
    flight.progress.was_inside = true;
    if solid_at(flight.position, instance.groups, 0.0) == NONE {
        return Hit();
    }
    let is_overtaken = !flight.is_arriving && !is_under_new_solid();
    let exit = nearest_to(flight.position, select(FAR_OFF, MARGIN, is_overtaken), instance.groups);
    let depth = flight.radius + skin_at(exit.point, exit.normal) - exit.distance;
    let at_exit = -exit.distance / depth;
    var sweep = sweep_of_point(flight.position, flight.position + exit.normal * depth, 0.0);
    sweep.is_arriving = flight.is_arriving;
    sweep.solids_from = select(0.0, at_exit, flight.is_arriving);
    let blocked = crossing(sweep);
    if !exit.is_found || blocked <= at_exit {
        flight.is_squeezed = true;
        flight.velocity = vec2f(0.0);
        flight.end = flight.position;
        flight.contacts = MOST_CONTACTS;
        return Hit();
    }
    let way = exit.normal * depth * select(1.0, (at_exit + blocked) / 2.0, blocked < FAR_OFF);
    flight.position += way;
    flight.end += way;
    flight.is_arriving = false;
    flight.was_resting = true;
    flight.contacts += 1u;
    return Hit(true, beside(exit.point, exit.normal), exit.normal, 0.0, exit.tag, vec2f(0.0), true);
}

fn shrunk(along: f32, by: f32) -> f32 { return max(abs(along) - by, 0.0) * sign(along); }

fn rebound_from(normal: vec2f, rest: vec2f, pressure: f32) -> Rebound {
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
    let by_energy = sqrt(max(final_approach * final_approach - 2.0 * pull * depth, 0.0));
    let approach = select(0.0, min(by_energy, final_approach + abs(pull) * time), final_approach > 0.0);
    let leaving = bounce * approach;
    let least = max(max(weight, 0.0) * step + pushed, 2.0 * pressure);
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

fn push_of(wall: Wall) -> f32 { return wall.overlap + dot(wall.velocity, wall.normal) * lag(); }

fn settle(a: Wall, b: Wall, touches_both: bool, is_in_valley: bool) {
    let sine = perp_dot(a.normal, b.normal);
    let is_gap = abs(sine) < NARROWEST_WEDGE;
    let is_acute = dot(a.normal, b.normal) < 0.0;
    let goes_back = is_acute && dot(flight.end - flight.position, a.normal) < push_of(a);
    if !(is_in_valley || (goes_back && ((a.rests && b.rests) || (touches_both && is_gap)))) {
        return;
    }
    var displacement = b.velocity * lag() + b.normal * b.overlap;
    var velocity = b.velocity;
    if is_acute && is_gap {
        flight.radius = 0.0;
        velocity = select(b.velocity, a.velocity, dot(a.velocity, a.velocity) < dot(b.velocity, b.velocity));
        displacement = (velocity - a.normal * dot(velocity, a.normal)) * lag() + a.normal * 0.5 * (push_of(a) - push_of(b));
    } else if is_acute {
        displacement = (perp(a.normal) * push_of(b) - perp(b.normal) * push_of(a)) / sine;
        velocity = (perp(a.normal) * dot(b.velocity, b.normal) - perp(b.normal) * dot(a.velocity, a.normal)) / sine;
    }
    flight.end = flight.position + kept_point(displacement);
    flight.velocity = velocity;
    flight.gain = vec2f(0.0);
    flight.progress.is_wedged = true;
    flight.was_resting = true;
    flight.has_rested = true;
}

fn meet(meeting: Meeting, path: vec2f) -> Hit {
    let surface = surface_at(meeting.listing);
    let normal = meeting.normal;
    let carried = surface.drift / instance.seconds.x;
    let relative = path - carried * lag();
    let overlap = max(-meeting.share, 0.0);
    let share = max(meeting.share, 0.0);
    let was_touching = -dot(relative, normal) * share < skin_at(flight.position, normal);
    flight.position = kept_point(flight.position + path * share);
    flight.time *= 1.0 - share;
    flight.is_arriving &= share == 0.0;
    let lead = carried * lag();
    let point = contact_on(surface, flight.position, lead, normal);

    var last = flight.progress.last_wall;
    let is_cornered = any(last.normal != vec2f(0.0)) && (last.rests || was_touching) && dot(last.normal, normal) < PARALLEL;
    let force = instance.gravity * instance.seconds.x + flight.push;
    let along_last = select(vec2f(0.0), force - last.normal * dot(force, last.normal), is_cornered);
    let pressure = max(-dot(along_last, normal), 0.0);

    flight.velocity -= carried;
    let rebound = rebound_from(normal, relative * (1.0 - share), pressure);
    let speed = length(flight.velocity);
    let is_gentle = rebound.speed < 2.0 * rebound.least + GENTLE_BEND * speed;
    let is_nudge = was_touching && rebound.speed < 2.0 * length(force);
    let is_strike = !(flight.was_resting && (is_nudge || (rebound.rests && (was_touching || is_gentle))));
    let slides_back = dot(force - normal * dot(force, normal), last.normal) < 0.0;
    let is_in_valley = pressure > 0.0 && slides_back && speed <= 2.0 * length(along_last);
    flight.velocity += carried;
    flight.end = flight.position + kept_point(lead + rebound.path + normal * overlap);

    let wall = Wall(normal, carried, overlap, rebound.rests);
    flight.progress.last_wall = wall;
    flight.was_resting |= wall.rests;
    flight.has_rested |= wall.rests;
    if is_cornered {
        last.overlap *= 1.0 - share;
        settle(last, wall, was_touching, is_in_valley);
    }
    return Hit(true, point, normal, rebound.speed, surface.tag, normal * max(dot(lead, normal), 0.0), is_strike);
}

fn stop_short(normal: vec2f) {
    let tangent = perp(normal);
    let along = dot(flight.velocity, tangent);
    let unpushed = along - dot(flight.push, tangent) * flight.time / instance.seconds.x;
    let fall = max(dot(instance.gravity, tangent) * dot(flight.end - flight.position, tangent), 0.0);
    let slower = min(sqrt(max(unpushed * unpushed - 2.0 * fall, 0.0)), abs(along));
    flight.velocity += tangent * (slower * sign(along) - along);
}

fn fly_on() -> Hit {
    if flight.contacts >= MOST_CONTACTS {
        return Hit();
    }
    flight.velocity += flight.gain;
    flight.gain = vec2f(0.0);
    let path = kept_point(flight.end) - kept_point(flight.position);
    let lags = vec2f(lag() / instance.seconds.x, 0.0);
    let is_resting = flight.was_resting && !flight.progress.is_wedged;
    let meeting = first_meeting(Sweep(
        flight.position, path, flight.radius, LEAST_SKIN, flight.is_arriving, lags, instance.groups, FLIGHT, 0.0,
        is_resting, flight.progress.last_wall.normal,
    ));
    if meeting.listing == NONE {
        flight.position = flight.end;
        return Hit();
    }
    flight.contacts += 1u;
    let hit = meet(meeting, path);
    if flight.contacts == MOST_CONTACTS && !flight.progress.is_wedged {
        stop_short(hit.normal);
    }
    return hit;
}

fn next_hit() -> Hit {
    let may_be_inside = flight.is_arriving || flight.is_squeezed || level.has_movers || is_under_new_solid();
    if may_be_inside && !flight.progress.has_looked_for_solids {
        flight.progress.has_looked_for_solids = true;
        let hit = leave_solid();
        if hit.is_found {
            return hit;
        }
    }
    return fly_on();
}

// Where the colliders would stop the particle if it had come to `end` in this step, and didn't bounce.
fn slide_to(end: vec2f) -> vec2f {
    start_flight();
    if flight.is_arriving || !is_finite_point(end) {
        return end;
    }
    flight.end = end;
    flight.is_arriving = is_newborn;
    bounce = 0.0;
    friction = 0.0;
    while fly_on().is_found {}
    return flight.position;
}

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
    p_squeezed = f32(flight.is_squeezed);
    p_rests_until = select(p_rests_until, instance.step + STEPS_AT_REST, flight.has_rested);
}

fn start_flight() {
    let own_start = vec2f(p_previous_x, p_previous_y);
    let has_teleported = !is_finite_point(own_start);
    let moving_for = age_now() - p_start_age;
    flight = Flight();
    flight.end = world_position();
    flight.position = select(select(own_start, earlier_to_world(own_start), IS_LOCAL), flight.end, has_teleported);
    flight.time = select(instance.seconds.x, moving_for, moving_for > 0.0 && moving_for < instance.seconds.x);
    flight.velocity = world_velocity();
    if HAS_UPDATE && !has_teleported {
        flight.push = flight.velocity - (flight.end - flight.position) / flight.time - instance.gravity * (0.5 * flight.time);
    }
    flight.radius = p_radius * instance.scale;
    flight.was_resting = p_rests_until - instance.step <= STEPS_AT_REST;
    flight.is_arriving = has_teleported;
    flight.is_squeezed = p_squeezed != 0.0;
    bounce = p_bounce;
    friction = p_friction;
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
    start_flight();
    flight.is_arriving |= is_newborn || instance.has_jumped;
    var has_changed = flight.is_squeezed;
    var advance = vec2f(0.0);
    var round = 0u;
    loop {
        var hit = next_hit();
        has_changed |= flight.contacts > 0u;
        if fuel < 0 {
            role = MEASURE;
            fault(NONE);
        }
        if !hit.is_found || has_faulted {
            break;
        }
        let is_told = is_heard && hit.is_strike;
        if EMITS_ON_COLLIDE || HAS_ON_DEATH {
            if (is_told || KILLS) && any(hit.advance != vec2f(0.0)) {
                hit.advance = free_advance(hit);
            }
        }
        var has_teleported = false;
        if is_told {
            has_teleported = run_on_collide(hit, round);
            round += 1u;
        }
        if KILLS || (is_told && ends) || is_broken || has_faulted {
            is_live = is_live && has_faulted;
            has_changed = !is_told;
            advance = select(hit.advance, vec2f(0.0), has_teleported || has_faulted);
            break;
        }
    }
    if has_changed {
        put();
    }
    // A moving surface takes the contact along, so `on_death` is not behind the surface.
    advance = select(advance, vector_to_local(advance), IS_LOCAL);
    p_x += advance.x;
    p_y += advance.y;
    p_moved_x += advance.x;
    p_moved_y += advance.y;
}
