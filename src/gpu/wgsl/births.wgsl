// Gives birth, as births.rs and spawn.rs do. A newborn works out which burst, call or stream it is from.

// Where the values of its call are, and how many.
var<private> values: vec2u;
var<private> values_are_listed: bool;
var<private> call_is_confined: bool;

// Seconds into the step, for birth `n` of a stream.
fn delay_in(stream: u32, n: u32) -> f32 {
    let delay = instance.starts[stream] + max((instance.dues[stream] + f32(n)) / instance.rates[stream], 0.0);
    return select(3e38, delay, n < instance.stream_counts[stream]);
}

// The same for both streams together.
fn delay_of(n: u32) -> f32 {
    var low = n - min(n, instance.stream_counts.y);
    var high = min(n, instance.stream_counts.x);
    while low < high {
        let middle = (low + high) / 2u;
        if delay_in(0u, middle) <= delay_in(1u, n - middle - 1u) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return min(delay_in(0u, low), delay_in(1u, n - low));
}

fn set_position(point: vec2f) {
    p_x = point.x;
    p_y = point.y;
}

// Puts it where its instance was, `delay` seconds into the step.
fn place_during(delay: f32) {
    let back = 1.0 - delay / instance.seconds.x;
    set_position(instance.position - instance.travel * back);
    p_aim = instance.aim - instance.turn * back;
    p_delay = delay;
    p_lead = 0.0;
}

// The request that has a birth, and the births before that request.
struct Found {
    at: u32,
    before: u32,
}

fn request_number(number: u32) -> Found {
    if reads_listed {
        return Found(instance.calls + words[instance.calls + 2u * number + 1u], words[instance.calls + 2u * number]);
    }
    let entry = load_entry(sorted_list(), number);
    return Found(entry.item, entry.before);
}

fn place_by_request(n: u32, numbers: vec2u) {
    var low = numbers.x;
    var high = numbers.y;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if request_number(middle).before <= n {
            low = middle;
        } else {
            high = middle;
        }
    }
    let found = request_number(low);
    let request = load_Request(found.at);
    values = vec2u(found.at + Request_WORDS, request.values);
    values_are_listed = reads_listed;
    call_is_confined = request.is_confined;
    p_index = f32(n - found.before);
    let along = (p_index + 1.0) / f32(request.count);
    let back = select(0.0, 1.0 - along, request.on_path && n - found.before + 1u < request.count);
    if request.at_particle {
        set_position(request.position - request.travel * back);
        p_delay = -request.seconds * back;
        p_lead = 0.0;
    } else if request.on_path {
        place_during((1.0 - back) * instance.seconds.x);
    }
}

fn place_newborn(number: u32) {
    p_id = field(FIRST_ID) + number;
    p_born = instance.step - 1u;
    set_position(instance.position);
    p_aim = instance.aim;
    p_lead = instance.seconds.x;
    values = vec2u(0u);
    call_is_confined = false;
    var n = field(SKIPPED) + number;
    let population = field(POPULATION);
    let requested = field(REQUESTED);
    let at_start = instance.listed + population + requested;
    if n >= at_start {
        place_during(delay_of(n - at_start));
    } else if n - instance.bursts < population {
        p_index = f32(n - instance.bursts);
    } else {
        n -= select(0u, population, n >= instance.bursts);
        reads_listed = n - instance.before_requests >= requested;
        let listed = n - select(0u, requested, n >= instance.before_requests);
        let numbers = select(vec2u(field(FIRST_ENTRY), field(END_ENTRY)), vec2u(0u, instance.call_count), reads_listed);
        place_by_request(select(n - instance.before_requests, listed, reads_listed), numbers);
    }
}

fn placement_stream() -> u32 { return ms_stream(p_id, instance.placement_key.x, instance.placement_key.y); }

// Some of a call's values are what the keys start from. The rest replace what the keys give.
fn apply_values(are_early: bool) {
    reads_listed = values_are_listed;
    for (var number = 0u; number < values.y; number++) {
        let at = values.x + number * VALUE_WORDS;
        let code = request_word(at);
        let column = code % (1u << COLUMN_BITS);
        let low = ms_number(request_word(at + 1u));
        let high = ms_number(request_word(at + 2u));
        if is_early(column) == are_early {
            let drawn = low + (high - low) * ms_draw(placement_stream(), code >> COLUMN_BITS);
            set_column(column, select(drawn, low, ms_word(low) == ms_word(high)));
            p_lead = select(p_lead, 0.0, is_velocity(column));
        }
    }
}

// The high half of a product.
fn high_product(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other_middle = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other_middle >> 16u);
}

fn table_point(at: u32) -> vec2f { return bitcast<vec2f>(vec2u(tables[at], tables[at + 1u])); }

// Picks a point of its region, and gives its colour. `Mask::pack` and `Polygon::pack` describe the words.
fn pick() -> vec4f {
    let bits = ms_mix(placement_stream());
    let is_mask = tables[instance.region] == 0u;
    let count = tables[instance.region + 1u];
    let first = instance.region + 4u;
    var point: vec2f;
    var color = vec4f(1.0);
    if is_mask {
        let size = vec2u(tables[instance.region + 2u], tables[instance.region + 3u]);
        let at = first + 2u * high_product(bits, count);
        point = vec2f(vec2u(tables[at] % size.x, tables[at] / size.x)) + 0.5 - 0.5 * vec2f(size);
        color = unpack4x8unorm(tables[at + 1u]);
    } else {
        var low = 0u;
        var high = count - 1u;
        while low < high {
            let middle = (low + high) / 2u;
            if ms_number(tables[first + 7u * middle]) <= ms_draw(bits, 0u) {
                low = middle + 1u;
            } else {
                high = middle;
            }
        }
        let at = first + 7u * low;
        let on_far_side = mix(table_point(at + 3u), table_point(at + 5u), ms_draw(bits, 1u));
        point = mix(table_point(at + 1u), on_far_side, sqrt(ms_draw(bits, 2u)));
        let outward = point - table_point(instance.region + 2u);
        p_direction = select(p_direction, ms_atan2(outward.y, outward.x), IS_OUTWARD);
    }
    p_picked_x = point.x;
    p_picked_y = point.y;
    return color;
}

fn set_up() {
    var color = vec4f(1.0);
    if HAS_REGION && instance.region != NONE {
        color = pick();
    }
    apply_values(true);
    let origin = position();
    keys();
    confine_newborn(origin, call_is_confined || instance.is_confined);
    if HAS_REGION && instance.takes_colors {
        p_r *= color.r;
        p_g *= color.g;
        p_b *= color.b;
        p_alpha *= color.a;
    }
    apply_values(false);
}

@compute @workgroup_size(THREADS)
fn give_birth(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let range = own_range();
    if range.x >= range.y {
        return;
    }
    is_newborn = true;
    load_segment();
    for (var index = range.x + thread.lane; index < range.y; index += THREADS) {
        begin_particle(index);
        place_newborn(index - field(OLD_LENGTH));
        set_up();
        begin_pass(SPAWN, SPAWN_PHASE);
        spawn();
        end_pass();
        let is_stillborn = !is_live;
        if is_stillborn {
            // It has not aged in this step.
            p_born += 1u;
        } else if !has_faulted {
            run_update();
        }
        if is_stillborn || !DEFERS {
            run_the_rest();
        }
        end_particle();
        if is_live {
            atomicOr(&state[mask_at(place)], bit_of(place));
        }
    }
}
