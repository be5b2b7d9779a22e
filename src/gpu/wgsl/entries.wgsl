// Entries, and the merge sort that puts them in order. It also adds up the weights of those whose keys start alike.

struct Entry {
    key: vec4u,
    weight: u32,
    before: u32,
    item: u32,
}

fn entry_count() -> u32 { return min(atomicLoad(&entries.count), launch.entry_room); }
fn entry_at(list: u32, index: u32) -> u32 { return (list * launch.entry_room + index) * ENTRY_WORDS; }

fn load_entry(list: u32, index: u32) -> Entry {
    let at = entry_at(list, index);
    let key = vec4u(entries.words[at], entries.words[at + 1u], entries.words[at + 2u], entries.words[at + 3u]);
    return Entry(key, entries.words[at + 4u], entries.words[at + 5u], entries.words[at + 6u]);
}

fn store_entry(list: u32, index: u32, entry: Entry) {
    let at = entry_at(list, index);
    entries.words[at] = entry.key.x;
    entries.words[at + 1u] = entry.key.y;
    entries.words[at + 2u] = entry.key.z;
    entries.words[at + 3u] = entry.key.w;
    entries.words[at + 4u] = entry.weight;
    entries.words[at + 5u] = entry.before;
    entries.words[at + 6u] = entry.item;
}

fn add_entry(key: vec4u, weight: u32, item: u32) {
    let index = atomicAdd(&entries.count, 1u);
    if index < launch.entry_room {
        store_entry(0u, index, Entry(key, weight, 0u, item));
    }
}

// Each round goes from one list to the other, until a run holds them all.
fn sorted_list() -> u32 { return (32u - countLeadingZeros(max(entry_count(), 1u) - 1u)) % 2u; }

fn is_before(a: vec4u, b: vec4u) -> bool {
    return select(select(select(a.w < b.w, a.z < b.z, a.z != b.z), a.y < b.y, a.y != b.y), a.x < b.x, a.x != b.x);
}

// The first of a sorted run that comes after a key; or with `at_ties`, that doesn't come before it.
fn search(list: u32, run: vec2u, key: vec4u, at_ties: bool) -> u32 {
    var low = run.x;
    var high = run.y;
    while low < high {
        let middle = (low + high) / 2u;
        let other = load_entry(list, middle).key;
        if select(!is_before(key, other), is_before(other, key), at_ties) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

// The first of all the sorted entries whose key starts with at least these.
fn first_entry(first: u32, second: u32) -> u32 {
    return search(sorted_list(), vec2u(0u, entry_count()), vec4u(first, second, 0u, 0u), true);
}

@compute @workgroup_size(THREADS)
fn merge(thread: Thread) {
    let count = entry_count();
    let size = 1u << launch.round;
    let list = launch.round % 2u;
    for (var index = first_item(thread); index < count && size < count; index += item_stride()) {
        var entry = load_entry(list, index);
        let own_start = index & ~(size - 1u);
        let other_start = min(own_start ^ size, count);
        let end = search(list, vec2u(other_start, min(other_start + size, count)), entry.key, own_start < other_start);
        if end > other_start {
            let last = load_entry(list, end - 1u);
            let more = select(0u, last.before + last.weight, last.key.x == entry.key.x);
            entry.before = min(entry.before + more, MOST_BIRTHS);
        }
        store_entry(1u - list, (index & ~size) + (end - other_start), entry);
    }
}
