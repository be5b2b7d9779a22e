// Loading, reloading and unloading.

#include <stdio.h>

#include "host.h"

static void a_script_on_disk_loads_and_unloads(void) {
    host h = {.runtime = create((moonspark_config){0})};
    CHECK(moonspark_load(h.runtime, "saved.lua", &h.effect) == MOONSPARK_SCRIPT);
    FILE *file = fopen("saved.lua", "w");
    CHECK(file && fputs(MARKER, file) >= 0 && fclose(file) == 0);
    OK(moonspark_load(h.runtime, "saved.lua", &h.effect));
    OK(moonspark_play(h.runtime, h.effect, 0, 0, NULL, NULL));
    CHECK(step(h)->sprite_count == 1);

    OK(moonspark_unload(h.runtime, h.effect));
    CHECK(step(h)->sprite_count == 0);
    CHECK(moonspark_reload(h.runtime, h.effect) == MOONSPARK_STALE);
    OK(moonspark_destroy(h.runtime));
}

static void reloads_and_their_faults_are_reported(void) {
    host h = start(MARKER);
    OK(moonspark_reload(h.runtime, h.effect));
    CHECK(next(h, MOONSPARK_EVENT_RELOADED)->effect.id == h.effect.id);

    put(h.runtime, "main.lua", "\nerror('boom')");
    CHECK(step(h)->sprite_count == 1);
    const moonspark_event *event = next(h, MOONSPARK_EVENT_ERROR);
    CHECK(event->effect.id == h.effect.id && event->instance.id == 0);
    SAME(event->path, "main.lua");
    CHECK(event->line == 2);
    CHECK(strstr(event->message, "boom"));
    OK(moonspark_poll(h.runtime, &event));
    CHECK(!event);
    OK(moonspark_destroy(h.runtime));
}

void use_effects(void) {
    a_script_on_disk_loads_and_unloads();
    reloads_and_their_faults_are_reported();
}
