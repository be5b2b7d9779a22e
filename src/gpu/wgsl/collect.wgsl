// Lists the requests that are due as entries, keeps those whose instances are waiting, and drops the rest.

@compute @workgroup_size(THREADS)
fn collect(thread: Thread) {
    let earlier = 1u - launch.list;
    let count = min(atomicLoad(&requests.counts[earlier]), launch.count);
    for (var index = first_item(thread); index < count; index += item_stride()) {
        let at = list_start(earlier) + index * launch.earlier_request_words;
        let request = load_Request(at);
        let number = request.emitter * launch.span_count + request.span;
        let mailbox = load_Mailbox(launch.details + number * Mailbox_WORDS);
        if mailbox.serial != request.serial {
            continue;
        }
        if mailbox.step != 0u && mailbox.step != request.step {
            add_entry(vec4u(number, request.source, request.particle, request.order), request.count, at);
            continue;
        }
        let kept = claim_request();
        for (var word = 0u; word < launch.earlier_request_words && kept != NONE; word++) {
            requests.words[kept + word] = requests.words[at + word];
        }
    }
}
