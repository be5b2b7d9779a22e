// What the parts of this host share.

#include "host.h"

#include <stdio.h>
#include <stdlib.h>

void check(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, what, moonspark_last_error());
        exit(1);
    }
}

moonspark_runtime create(moonspark_config config) {
    moonspark_limit limits[3] = {{"load_time", 60}, {"step_time", 60}};
    if (config.limit_count) {
        limits[2] = config.limits[0];
    }
    config.size = sizeof config;
    config.limits = limits;
    config.limit_count += 2;
    moonspark_runtime runtime;
    OK(moonspark_create(&config, &runtime));
    CHECK(runtime.id != 0);
    return runtime;
}

host start(const char *script) { return start_with((moonspark_config){0}, script, NULL); }

host start_with(moonspark_config config, const char *script, const moonspark_play_options *options) {
    host h = {.runtime = create(config)};
    put(h.runtime, "main.lua", script);
    OK(moonspark_load_memory(h.runtime, "", "main.lua", &h.effect));
    OK(moonspark_play(h.runtime, h.effect, 100, 200, options, &h.instance));
    CHECK(h.effect.id != 0 && h.instance.id != 0);
    return h;
}

void put(moonspark_runtime runtime, const char *path, const char *text) {
    OK(moonspark_put_file(runtime, path, text, strlen(text)));
}

const moonspark_frame *step(host h) {
    const moonspark_frame *frame;
    OK(moonspark_step(h.runtime));
    OK(moonspark_get_frame(h.runtime, &frame));
    return frame;
}

const moonspark_event *next(host h, moonspark_event_kind kind) {
    const moonspark_event *event;
    OK(moonspark_poll(h.runtime, &event));
    CHECK(event && event->kind == kind);
    return event;
}
