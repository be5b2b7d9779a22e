// Runs `on_collide`, as sim/particles/cpu/contacts.rs does.

// Runs `on_collide`, and has the flight go on as the rule leaves it. Gives whether the particle has teleported.
fn run_on_collide(hit: Hit, round: u32) -> bool {
    put();
    let before = vec4f(p_x, p_y, p_vx, p_vy);
    let jumps = p_jumps;
    let normal = hit.normal + ms_zero();
    set_hit(array(hit.point.x, hit.point.y, normal.x, normal.y, hit.speed, hit.tag));
    begin_pass(ON_COLLIDE, COLLISION_PHASE + round);
    on_collide();
    end_pass();
    if EMITS_ON_COLLIDE {
        correct_requests(false, hit.advance);
    }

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
        flight.is_arriving = true;
        flight.progress = Progress();
        p_previous_x = ms_nan();
    }
    return jumps != p_jumps;
}
