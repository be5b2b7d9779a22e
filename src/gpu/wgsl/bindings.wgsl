// What every kernel is given, and how it finds its share of the work. shared.rs describes the structs and constants.

// The length of each of two lists, and then the lists.
struct RequestLists {
    counts: array<atomic<u32>, 2>,
    words: array<u32>,
}

struct Entries {
    count: atomic<u32>,
    words: array<u32>,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read_write> state: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> bank_0: array<u32>;
@group(0) @binding(4) var<storage, read_write> bank_1: array<u32>;
@group(0) @binding(5) var<storage, read_write> bank_2: array<u32>;
@group(0) @binding(8) var<storage, read_write> tables: array<u32>;

// No kernel uses both views of either of these.
@group(0) @binding(6) var<storage, read_write> requests: RequestLists;
@group(0) @binding(6) var<storage, read_write> output: array<u32>;
@group(0) @binding(7) var<storage, read_write> entries: Entries;
@group(0) @binding(7) var<storage, read_write> second_output: array<u32>;

fn uploaded_word(at: u32) -> u32 { return words[at]; }
// It can't come from `launch`, since a driver may compile a kernel again with a uniform's value as a constant.
fn ms_zero_bits() -> u32 { return u32(arrayLength(&words) == 0u); }

struct Thread {
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

fn workgroup_of(thread: Thread) -> u32 {
    return launch.first_workgroup + thread.workgroup.y * thread.workgroups.x + thread.workgroup.x;
}

// For a kernel with no segments: a thread's first item, and how far it strides to its next.
fn first_item(thread: Thread) -> u32 { return workgroup_of(thread) * THREADS + thread.lane; }
fn item_stride() -> u32 { return launch.workgroups * THREADS; }

// A workgroup's segment, and its number among that segment's workgroups.
struct Work {
    segment: u32,
    span: u32,
    first: u32,
    reach: u32,
    number: u32,
}

var<private> work: Work;

// False for a workgroup that only fills out the last row of the dispatch.
fn find_work(thread: Thread) -> bool {
    let workgroup = workgroup_of(thread);
    var low = 0u;
    var high = launch.count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if load_Share(launch.shares + middle * Share_WORDS).first_workgroup <= workgroup {
            low = middle;
        } else {
            high = middle;
        }
    }
    let share = load_Share(launch.shares + low * Share_WORDS);
    work = Work(low, share.span, share.first, share.reach, workgroup - share.first_workgroup);
    return workgroup < launch.workgroups;
}

fn field_at(name: u32) -> u32 { return launch.spans + work.span * SPAN_WORDS + name; }
fn field(name: u32) -> u32 { return atomicLoad(&state[field_at(name)]); }
fn set_field(name: u32, value: u32) { atomicStore(&state[field_at(name)], value); }

fn block_at(place: u32) -> u32 { return launch.blocks + place / BLOCK * BLOCK_WORDS; }
fn mask_at(place: u32) -> u32 { return block_at(place) + place % BLOCK / 32u; }
fn bit_of(place: u32) -> u32 { return 1u << (place % 32u); }
fn is_set(mask: u32, place: u32) -> bool { return (atomicLoad(&state[mask]) & bit_of(place)) != 0u; }

// The particles of one instance are in buckets, as in neighbors.rs.
struct Grid {
    buckets: u32,
    pitch: u32,
}

fn grid_of_span() -> Grid {
    let power = 32u - countLeadingZeros(max(2u * field(ALIVE), 16u) - 1u);
    let root = f32(1u << (power / 2u)) * select(1.0, 1.4142135, power % 2u == 1u);
    return Grid(1u << power, u32(root) | 1u);
}

fn bucket_in(grid: Grid, position: vec2f, radius: f32) -> u32 {
    let cell = bitcast<vec2u>(vec2i(floor(position / radius)));
    return (cell.y * grid.pitch + cell.x) & (grid.buckets - 1u);
}
