// Keeps a pool's spans: counts births, makes room for them, compacts, and counts the living.

fn without(count: u32, taken: u32) -> u32 { return count - min(count, taken); }

// Gives the births of a span's requests.
fn find_requests(mailbox: u32) -> u32 {
    let first = first_entry(mailbox, 0u);
    let end = first_entry(mailbox + 1u, 0u);
    set_field(FIRST_ENTRY, first);
    set_field(END_ENTRY, end);
    if first == end {
        return 0u;
    }
    let last = load_entry(sorted_list(), end - 1u);
    return min(last.before + last.weight, MOST_BIRTHS);
}

// A thread for each segment. It does what births.rs does once it knows how many are alive.
@compute @workgroup_size(THREADS)
fn plan(thread: Thread) {
    if first_item(thread) >= launch.count {
        return;
    }
    let it = load_InstanceStep(launch.details + first_item(thread) * InstanceStep_WORDS);
    work.span = it.span;
    if field(SERIAL) != it.serial {
        for (var name = 0u; name < SPAN_WORDS; name++) {
            set_field(name, 0u);
        }
        set_field(SERIAL, it.serial);
        set_field(NEXT_ID, it.first_id);
    }
    let evicted = min(it.evicted, field(ALIVE));
    let alive = field(ALIVE) - evicted;
    let population = without(without(it.population, alive), it.bursts);
    let requested = find_requests(it.mailbox);
    let asked = it.listed + population + requested + it.stream_counts.x + it.stream_counts.y;
    let total = select(asked, 0u, it.is_barren);

    let most = it.max_particles;
    let recycles = it.recycles && without(min(alive + total, most), alive) <= it.room;
    let allowed = min(total, select(min(without(most, alive), it.room), most, recycles));
    let oldest = select(0u, min(without(alive + allowed, most), alive), recycles);
    let old = alive - oldest;
    let born = min(allowed, without(it.reach, old));
    let skipped = select(0u, total - born, recycles);
    atomicAdd(&state[select(DROPPED, RECYCLED, recycles)], oldest + total - born);

    let compacts = it.moves || field(LENGTH) + born > it.reach;
    set_field(EARLIER_LENGTH, field(LENGTH));
    set_field(OLD_LENGTH, select(field(LENGTH), old, compacts));
    set_field(LENGTH, field(OLD_LENGTH) + born);
    set_field(COMPACTS, u32(compacts));
    set_field(TO_KILL, evicted + oldest);
    set_field(SKIPPED, skipped);
    set_field(FIRST_ID, field(NEXT_ID) + skipped);
    set_field(NEXT_ID, field(FIRST_ID) + born);
    set_field(POPULATION, population);
    set_field(REQUESTED, requested);
    set_field(HAS_EMITTED, 0u);
}

// The bits of a mask that are for the first `count` of the places from its own on.
fn first_bits(count: u32) -> u32 { return select((1u << (count % 32u)) - 1u, NONE, count >= 32u); }

// The first place of a thread's block, within its span.
fn own_block(thread: Thread) -> u32 { return (work.number * THREADS + thread.lane) * BLOCK; }

// A thread for each block. It removes the departing, the oldest that make way, and what an earlier span left.
@compute @workgroup_size(THREADS)
fn dismiss(thread: Thread) {
    if !find_work(thread) || own_block(thread) >= work.reach {
        return;
    }
    let block = block_at(work.first + own_block(thread));
    let in_use = without(field(EARLIER_LENGTH), own_block(thread));
    let rank = atomicLoad(&state[block + RANK]);
    var to_kill = without(field(TO_KILL), rank);
    for (var word = 0u; word < MASK_WORDS; word++) {
        var bits = atomicLoad(&state[block + word]) & first_bits(without(in_use, 32u * word));
        for (; to_kill > 0u && bits != 0u; to_kill--) {
            bits &= bits - 1u;
        }
        atomicStore(&state[block + word], bits);
        atomicStore(&state[block + DEPARTING + word], 0u);
    }
    atomicStore(&state[block + RANK], without(rank, field(TO_KILL)));
}

// Copies the living of one bank to the output, where they will be once their span is compacted.
@compute @workgroup_size(THREADS)
fn gather(thread: Thread) {
    if !find_work(thread) || field(COMPACTS) == 0u {
        return;
    }
    let start = work.first + work.number * BLOCK;
    let first = load_InstanceStep(launch.details + work.segment * InstanceStep_WORDS).first;
    var rank = atomicLoad(&state[block_at(start) + RANK]);
    for (var word = 0u; word < MASK_WORDS; word += 2u) {
        let low = atomicLoad(&state[block_at(start) + word]);
        let high = atomicLoad(&state[block_at(start) + word + 1u]);
        let before = countOneBits(low & first_bits(thread.lane)) + countOneBits(high & first_bits(without(thread.lane, 32u)));
        let is_live = (select(low, high, thread.lane >= 32u) & bit_of(thread.lane)) != 0u;
        for (var slot = 0u; slot < launch.slots && is_live; slot++) {
            output[slot * launch.stride + first + rank + before] = bank_0[slot * launch.stride + start + 32u * word + thread.lane];
        }
        rank += countOneBits(low) + countOneBits(high);
    }
}

// Copies them back. With the last bank, for which `launch.value` is 1, it also marks them as living.
@compute @workgroup_size(THREADS)
fn put_back(thread: Thread) {
    if !find_work(thread) || field(COMPACTS) == 0u {
        return;
    }
    let start = work.first + work.number * BLOCK;
    let count = without(field(OLD_LENGTH), work.number * BLOCK);
    for (var index = thread.lane; index < min(count, BLOCK); index += THREADS) {
        for (var slot = 0u; slot < launch.slots; slot++) {
            bank_0[slot * launch.stride + start + index] = output[slot * launch.stride + start + index];
        }
    }
    if launch.value == 1u && thread.lane < MASK_WORDS {
        atomicStore(&state[block_at(start) + thread.lane], first_bits(without(count, 32u * thread.lane)));
        atomicStore(&state[block_at(start) + DEPARTING + thread.lane], 0u);
    }
}

// A thread for each block. It leaves the block's own count in place of its rank.
@compute @workgroup_size(THREADS)
fn count_blocks(thread: Thread) {
    if !find_work(thread) || own_block(thread) >= work.reach {
        return;
    }
    let block = block_at(work.first + own_block(thread));
    var count = 0u;
    for (var word = 0u; word < MASK_WORDS; word++) {
        count += countOneBits(atomicLoad(&state[block + word]));
    }
    atomicStore(&state[block + RANK], count);
}

var<workgroup> sums: array<u32, THREADS>;

// A workgroup for each span. Each thread ranks a run of its blocks.
@compute @workgroup_size(THREADS)
fn rank_blocks(thread: Thread) {
    let has_work = find_work(thread);
    let blocks = select(0u, (work.reach + BLOCK - 1u) / BLOCK, has_work);
    let each = (blocks + THREADS - 1u) / THREADS;
    let run = min(vec2u(thread.lane, thread.lane + 1u) * each, vec2u(blocks));
    let ranks = block_at(work.first) + RANK;
    var sum = 0u;
    for (var block = run.x; block < run.y; block++) {
        sum += atomicLoad(&state[ranks + block * BLOCK_WORDS]);
    }
    sums[thread.lane] = sum;
    workgroupBarrier();
    var rank = 0u;
    for (var lane = 0u; lane < thread.lane && run.x < run.y; lane++) {
        rank += sums[lane];
    }
    for (var block = run.x; block < run.y; block++) {
        rank += atomicExchange(&state[ranks + block * BLOCK_WORDS], rank);
    }
    if run.y == blocks && (run.x < run.y || thread.lane == 0u) && has_work {
        set_field(ALIVE, rank);
    }
    if first_item(thread) == 0u && atomicLoad(&state[FAULT]) == 1u {
        copy_faulted();
    }
}

fn stored_word(slot: u32, place: u32) -> u32 {
    let at = slot % launch.slots_per_bank * launch.stride + place;
    switch slot / launch.slots_per_bank {
        case 0u: { return bank_0[at]; }
        case 1u: { return bank_1[at]; }
        default: { return bank_2[at]; }
    }
}

fn copy_faulted() {
    for (var slot = 0u; slot < launch.slots; slot++) {
        atomicStore(&state[FAULT_COLUMNS + slot], stored_word(slot, atomicLoad(&state[FAULT_PLACE])));
    }
    atomicStore(&state[FAULT], 2u);
}

// Lists the living by their buckets, for a radius of `launch.value`. The first two slots are x and y.
@compute @workgroup_size(THREADS)
fn list_by_cell(thread: Thread) {
    if !find_work(thread) {
        return;
    }
    let grid = grid_of_span();
    for (var index = thread.lane; index < BLOCK; index += THREADS) {
        let place = work.first + work.number * BLOCK + index;
        if is_set(mask_at(place), place) {
            let position = bitcast<vec2f>(vec2u(stored_word(0u, place), stored_word(1u, place)));
            add_entry(vec4u(work.span, bucket_in(grid, position, bitcast<f32>(launch.value)), place, 0u), 0u, place);
        }
    }
}

// Sets `launch.count` words of the output to `launch.value`, from `launch.details` on.
@compute @workgroup_size(THREADS)
fn fill(thread: Thread) {
    for (var index = first_item(thread); index < launch.count; index += item_stride()) {
        output[launch.details + index] = launch.value;
    }
}
