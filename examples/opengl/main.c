// A C host on OpenGL 3.3. It plays a script in the middle of its window.
//
//   cargo build --lib --no-default-features --features luau,watch,capi
//   cc examples/opengl/main.c -o target/opengl -Isrc/capi -Ltarget/debug -lmoonspark $(pkg-config --cflags --libs sdl2 gl)
//   LD_LIBRARY_PATH=target/debug target/opengl scripts/shield.lua

#include <SDL.h>
#include <SDL_opengl.h>
#include <stdio.h>
#include <stdlib.h>

#include "moonspark.h"

enum { WIDTH = 960, HEIGHT = 540 };

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void check(moonspark_status status) {
    if (status != MOONSPARK_OK) fail(moonspark_last_error());
}

static SDL_Window *open_window(void) {
    if (SDL_Init(SDL_INIT_VIDEO) != 0) fail(SDL_GetError());
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_GREEN_SIZE, 8);
    SDL_Window *window = SDL_CreateWindow("OpenGL host", 0, 0, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window)) fail(SDL_GetError());
    return window;
}

int main(int argc, char **argv) {
    if (argc != 2) fail("give the path of an effect");
    SDL_Window *window = open_window();

    moonspark_runtime runtime;
    moonspark_effect effect;
    moonspark_instance instance;
    check(moonspark_create(NULL, &runtime));
    check(moonspark_gl_create(runtime, SDL_GL_GetProcAddress));
    check(moonspark_set_default_bounds(runtime, 0, 0, WIDTH, HEIGHT));
    check(moonspark_load(runtime, argv[1], &effect));
    check(moonspark_play(runtime, effect, WIDTH / 2, HEIGHT / 2, NULL, &instance));

    for (Uint64 last = SDL_GetTicks64(); !SDL_QuitRequested();) {
        Uint64 now = SDL_GetTicks64();
        check(moonspark_update(runtime, (now - last) / 1000.0));
        last = now;
        const moonspark_event *event;
        while (moonspark_poll(runtime, &event) == MOONSPARK_OK && event) {
            if (event->kind == MOONSPARK_EVENT_ERROR) fprintf(stderr, "%s: %s\n", event->path, event->message);
        }

        glClearColor(0, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        // With no matrix, a unit is a pixel of the viewport.
        check(moonspark_gl_draw(runtime, NULL, NULL));
        SDL_GL_SwapWindow(window);
    }
    check(moonspark_gl_destroy(runtime));
    check(moonspark_destroy(runtime));
    SDL_Quit();
    return 0;
}
