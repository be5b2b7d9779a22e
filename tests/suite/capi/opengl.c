// Draws with each option of moonspark_gl_draw, in a context that has no window.

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "moonspark.h"

#define CHECK(holds) check(holds, #holds, __LINE__)
#define OK(call) CHECK((call) == MOONSPARK_OK)

enum { SIDE = 64 };

// A red square that moves 20 pixels right in each step, under a still grey square on layer 1.
static const char SCRIPT[] =
    "return fx.effect {"
    "  fx.emitter { name = 'red', burst = 1, texture = 'square', size = 12, color = '#ff0000', speed = 1200, spread = 0,"
    "    direction = 0 },"
    "  fx.emitter { name = 'grey', burst = 1, texture = 'square', size = 12, color = '#808080', layer = 1 } }";

static moonspark_runtime runtime;

static void check(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "opengl.c:%d: %s\nlast error: %s\n", line, what, moonspark_last_error());
        exit(1);
    }
}

static void *find_function(const char *name) {
    __eglMustCastToProperFunctionPointerType function = eglGetProcAddress(name);
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

static void make_context(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_ALPHA_SIZE, 8, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLConfig config;
    EGLint count;
    CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    CHECK(eglChooseConfig(display, wanted, &config, 1, &count) && count == 1);
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    CHECK(eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, version)));
}

// Draws over black, and gives the red of the pixels that are 10, 30 and 50 from the left, as 0xAABBCC.
static long reds(moonspark_draw_options options) {
    uint8_t row[SIDE][4];
    options.size = sizeof options;
    glClear(GL_COLOR_BUFFER_BIT);
    OK(moonspark_gl_draw(runtime, NULL, &options));
    glReadPixels(0, SIDE / 2, SIDE, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
    return row[10][0] << 16 | row[30][0] << 8 | row[50][0];
}

int main(void) {
    moonspark_gl_loader loader = find_function;
    moonspark_effect effect;
    moonspark_instance instance;
    make_context();
    OK(moonspark_create(NULL, &runtime));
    OK(moonspark_gl_create(runtime, loader));
    OK(moonspark_put_file(runtime, "a.lua", SCRIPT, strlen(SCRIPT)));
    OK(moonspark_load_memory(runtime, "", "a.lua", &effect));
    OK(moonspark_play(runtime, effect, 10, SIDE / 2, NULL, &instance));
    OK(moonspark_step(runtime));
    OK(moonspark_step(runtime));

    CHECK(reds((moonspark_draw_options){0}) == 0x8000ff);
    CHECK(reds((moonspark_draw_options){.has_layers = true, .lowest_layer = 1, .highest_layer = 9}) == 0x800000);
    CHECK(reds((moonspark_draw_options){.has_layers = true, .lowest_layer = -9, .highest_layer = 0}) == 0x0000ff);
    CHECK(reds((moonspark_draw_options){.has_tint = true, .tint = {0.25, 1, 1, 1}}) == 0x200040);
    CHECK(reds((moonspark_draw_options){.is_linear = true}) == 0x3700ff);
    CHECK(reds((moonspark_draw_options){.has_blend = true, .blend = 0}) == 0x80ff00);
    OK(moonspark_set_drawn_alone(runtime, instance, true));
    OK(moonspark_update(runtime, 0));
    CHECK(reds((moonspark_draw_options){0}) == 0);
    CHECK(reds((moonspark_draw_options){.instance = instance}) == 0x8000ff);
    OK(moonspark_gl_destroy(runtime));
    OK(moonspark_destroy(runtime));
    return 0;
}
