// Places newborns, as sim/particles/cpu/births.rs does. A newborn works out which burst, call or stream it is from.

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
