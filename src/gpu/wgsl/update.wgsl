// Takes a particle through a step, as sim/particles/cpu/update.rs does.
// source.rs adds the passes, a variable for each column, and the constants.

struct Answers {
    numbers: array<f32, 6>,
    place: u32,
}

var<private> instance: InstanceStep;
var<private> place: u32;
var<private> is_newborn: bool;
var<private> is_live: bool;
var<private> is_broken: bool;

// What the last pass left.
var<private> ends: bool;
var<private> exported: array<u32, 16>;

var<private> role: u32;
var<private> fuel: i32;
// The loop that had made the most passes as the fuel ran out.
var<private> runaway: u32;
var<private> most_passes: i32;
var<private> has_faulted: bool;
var<private> fault_action: u32;

// Where a rule comes in the CPU's order of `emit` calls. Each round of `on_collide` has its own.
const SPAWN_PHASE = 0u;
const UPDATE_PHASE = 1u;
const COLLISION_PHASE = 3u;
const DEATH_PHASE = 15u;
var<private> phase: u32;

fn has_run_out(id: u32, passes: i32) -> bool {
    fuel -= 1;
    if fuel < 0 && passes > most_passes {
        most_passes = passes;
        runaway = id;
    }
    return fuel < 0;
}

// The same for the runtime's own searches.
fn is_spent() -> bool {
    fuel -= 1;
    return fuel < 0;
}

fn fault(action: u32) {
    fault_action = select(action, fault_action, has_faulted);
    has_faulted = true;
}

fn raise_flag(flag: u32) {
    if (field(FLAGS) & flag) == 0u {
        atomicOr(&state[field_at(FLAGS)], flag);
    }
}

fn report_fault() {
    raise_flag(HAS_FAULTED);
    if atomicMax(&state[FAULT], 1u) != 0u {
        return;
    }
    var hit = hit_numbers();
    for (var number = 0u; number < 6u; number++) {
        atomicStore(&state[FAULT_HIT + number], ms_word(hit[number]));
    }
    atomicStore(&state[FAULT_ROLE], role);
    atomicStore(&state[FAULT_ACTION], fault_action);
    atomicStore(&state[FAULT_LOOP], runaway);
    atomicStore(&state[FAULT_PLACE], place);
    atomicStore(&state[FAULT_SPAN], work.span);
    atomicStore(&state[FAULT_STEP], instance.step);
    atomicStore(&state[FAULT_IS_NEWBORN], u32(is_newborn));
    atomicStore(&state[FAULT_DELAY], ms_word(p_delay));
}

fn age_now() -> f32 { return ms_age(f32(i32(instance.step - p_born)), instance.seconds, p_age); }
fn position() -> vec2f { return vec2f(p_x, p_y); }

fn vector_to_world(local: vec2f) -> vec2f { return mat2x2f(instance.latest_x, instance.latest_y) * local; }
fn vector_to_local(world: vec2f) -> vec2f { return mat2x2f(instance.back_x, instance.back_y) * world; }
fn point_to_world(local: vec2f) -> vec2f { return vector_to_world(local) + instance.latest_shift; }
fn earlier_to_world(local: vec2f) -> vec2f { return mat2x2f(instance.earlier_x, instance.earlier_y) * local + instance.earlier_shift; }
fn point_to_local(world: vec2f) -> vec2f { return vector_to_local(world - instance.latest_shift); }

fn load_segment() {
    instance = load_InstanceStep(launch.details + work.segment * InstanceStep_WORDS);
    load_rows();
    load_level();
}

fn begin_particle(index: u32) {
    place = work.first + index;
    is_live = true;
    is_broken = false;
    has_faulted = false;
    has_emitted = false;
    fuel = i32(launch.fuel);
    runaway = NONE;
    most_passes = 0;
    load();
}

fn begin_pass(its_role: u32, its_phase: u32) {
    role = its_role;
    phase = its_phase;
    ends = false;
    requests_made = 0u;
    last_request = NONE;
}

fn end_pass() {
    if fuel < 0 {
        has_faulted = false;
        fault(NONE);
    }
    is_live = is_live && !ends;
    trace_paths();
}

fn run_update() {
    begin_pass(UPDATE, UPDATE_PHASE + u32(is_newborn));
    update();
    end_pass();
    if EMITS_IN_UPDATE {
        correct_requests(true, vec2f(0.0));
    }
}

fn end_particle() {
    store();
    // A particle that has done little adds nothing, so most particles don't contend for the count.
    let loop_work = ((launch.fuel - u32(max(fuel, 0))) * launch.work_per_pass + WORK_UNIT / 2u) / WORK_UNIT;
    if loop_work > 0u {
        atomicAdd(&state[LOOP_WORK], loop_work);
    }
    if has_faulted {
        report_fault();
    }
    if is_broken {
        atomicAdd(&state[BROKEN], 1u);
    }
}

// The places of its span that a workgroup takes.
fn own_range() -> vec2u {
    var first = work.number * BLOCK;
    if launch.first_field != NONE {
        first += field(launch.first_field);
    }
    return vec2u(first, min(first + BLOCK, field(launch.end_field)));
}

@compute @workgroup_size(THREADS)
fn advance(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let range = own_range();
    is_newborn = launch.first_field != NONE;
    load_segment();
    for (var index = range.x + thread.lane; index < range.y; index += THREADS) {
        if is_set(mask_at(work.first + index), work.first + index) {
            advance_one(index);
        }
    }
}

fn advance_one(index: u32) {
    begin_particle(index);
    run_update();
    run_the_rest();
    end_particle();
    if !is_live {
        atomicAnd(&state[mask_at(place)], ~bit_of(place));
        if HAS_ON_DEATH && has_emitted && !is_newborn && !is_broken {
            atomicOr(&state[mask_at(place) + DEPARTING], bit_of(place));
        }
    }
}
