// Ends a particle's step, and runs `on_death`, as sim/particles/cpu/deaths.rs does.

// Takes a particle that has died of age back to where it died.
fn rewind() {
    let step = instance.seconds.x;
    let back = (age_now() - p_lifetime) / step;
    let steps = instance.step - p_born;
    if !(back > 0.0 && back < select(select(1.0, 2.0, steps == 2u), 0.0, steps < 2u)) {
        return;
    }
    let whole = vec2f(p_moved_x, p_moved_y);
    let bend = select(back * (1.0 - back), 0.0, HAS_UPDATE);
    let undone = whole * back + (vec2f(p_vx, p_vy) * step - whole) * bend;
    p_x -= undone.x;
    p_y -= undone.y;
    p_moved_x -= undone.x;
    p_moved_y -= undone.y;
    p_rotation -= p_turned * back;
    p_turned -= p_turned * back;
}

// What follows `update`: collision, and then a death.
fn run_the_rest() {
    let is_heeded = is_live || HAS_ON_DEATH || HAS_ON_COLLIDE;
    if has_faulted || is_broken || !is_heeded {
        return;
    }
    if !is_live && (HAS_ON_DEATH || HAS_ON_COLLIDE) {
        rewind();
    }
    collide();
    has_emitted = false;
    if HAS_ON_DEATH && !is_live && !is_broken && !has_faulted {
        load_for_death();
        begin_pass(ON_DEATH, DEATH_PHASE);
        on_death();
        end_pass();
    }
}
