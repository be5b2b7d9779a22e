// Reads and writes requests. One that the CPU has listed is among the uploaded words.

var<private> reads_listed: bool;

fn request_word(at: u32) -> u32 {
    if reads_listed {
        return words[at];
    }
    return requests.words[at];
}

fn set_request_word(at: u32, word: u32) { requests.words[at] = word; }

fn list_start(list: u32) -> u32 { return list * launch.request_room * launch.request_words; }

// Where a new request goes, or NONE if there is no room.
fn claim_request() -> u32 {
    let index = atomicAdd(&requests.counts[launch.list], 1u);
    return select(NONE, list_start(launch.list) + index * launch.request_words, index < launch.request_room);
}
