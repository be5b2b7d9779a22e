// What the parts of this host share.

#ifndef HOST_H
#define HOST_H

#include <math.h>
#include <string.h>

#include "moonspark.h"

#define CHECK(holds) check(holds, #holds, __FILE__, __LINE__)
#define OK(call) CHECK((call) == MOONSPARK_OK)
#define NEAR(got, wanted) CHECK(fabs((got) - (wanted)) < 0.01)
#define SAME(got, wanted) CHECK((got) && strcmp(got, wanted) == 0)

// One particle that stays on its instance.
#define MARKER "return fx.emitter { burst = 1, lifetime = 100, size = 10, space = 'local' }"

// One instance of one effect.
typedef struct host {
    moonspark_runtime runtime;
    moonspark_effect effect;
    moonspark_instance instance;
} host;

void check(bool holds, const char *what, const char *file, int line);

// Makes a runtime whose time limits a busy machine won't trip. `config` may have one limit of its own.
moonspark_runtime create(moonspark_config config);
// Plays a script at 100, 200 in a new runtime.
host start(const char *script);
host start_with(moonspark_config config, const char *script, const moonspark_play_options *options);
void put(moonspark_runtime runtime, const char *path, const char *text);
// Runs a step, and gives what there is to draw.
const moonspark_frame *step(host h);
// Takes an event, which must be of this kind.
const moonspark_event *next(host h, moonspark_event_kind kind);

void use_effects(void);
void use_frames(void);
void use_instances(void);
void use_runtimes(void);
void use_values(void);

#endif
